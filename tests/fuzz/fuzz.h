/* A fuzz target takes any bytes, and aborts if the code under test breaks a promise. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/base/text.h"
#include "wattle/json/json.h"

struct fuzz_target {
    const char *name; /* also of its folder of seeds */
    void (*run)(const struct buffer *input);
    const struct fuzz_target *next;
};

extern const struct fuzz_target *fuzz_targets;

#define FUZZ_TARGET(name)                                                  \
    static void fuzz_##name(const struct buffer *input);                   \
    __attribute__((constructor)) static void register_##name(void)         \
    {                                                                      \
        static struct fuzz_target target;                                  \
        target = (struct fuzz_target){ #name, fuzz_##name, fuzz_targets }; \
        fuzz_targets = &target;                                            \
    }                                                                      \
    static void fuzz_##name(const struct buffer *input)

/* The target gets a copy that ends in a NUL. Nothing is logged. */
void fuzz_run(const struct fuzz_target *target, const void *data, size_t bytes);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* Every refusal has a code, and says why in text that is safe to print. */
void require_reason(const struct error *err);

/* The descriptor of a file in memory that holds these bytes. */
int fuzz_file(const struct buffer *content);

/* The first document of some YAML, or NULL. */
json_t *fuzz_document(const struct buffer *text);

/* Takes the next line off `rest`, which borrows its bytes. False at the end. */
bool fuzz_next_line(struct buffer *rest, struct buffer *line);
