/* Defines tests, and what several of their files need. */
#pragma once

#include <check.h>

#include "wattle/plan/plan.h"

void unit_register(const char *file, const TTest *test, int cases);

/* A test that registers itself. With several cases, `_i` is the index of the one being run. */
#define TEST_CASES(name, cases)                                    \
    static const TTest *name;                                      \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        unit_register(__FILE__, name, cases);                      \
    }                                                              \
    START_TEST(name)
#define TEST(name) TEST_CASES(name, 1)

#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part), "\"%s\" does not contain \"%s\"", text, part)

/* A directory for this test alone, removed after the run. */
const char *scratch(void);

/* Both take a path below scratch(). Parents are created. `get` reads the first line. */
void put(const char *path, const char *format, ...) PRINTF(2, 3);
const char *get(const char *path);

/* The first document of some YAML. */
json_t *parse(const char *yaml);

/* The same sequence on every run. */
uint32_t seeded_random(uint64_t *state, uint32_t below);
