/* JSON to structs, from tables of fields, with errors that name the field. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/json/json.h"

struct decoder {
    bool strict; /* unknown fields are errors: in a file they are probably typos */
    char path[256];
    struct error err;
    int64_t impossible_cpu; /* an id past MAX_CPUS that was left out of its set; else 0 */

    /*
     * Set for admission. Decoding then goes on after an error and records each one here (see
     * findings.h), so callers look at this list and not at what a decoder returns. Errors that are
     * harmless on a node, such as a label that no node can have, are reported too.
     */
    json_t *findings;
};

typedef int decode_fn(json_t *value, void *out, struct decoder *decoder);
typedef int decode_entry_fn(const char *key, json_t *value, void *out, struct decoder *decoder);

enum presence {
    OPTIONAL,
    REQUIRED,
};

/* A table of these ends with a row of zeros. A null value counts as left out. */
struct field {
    const char *key;
    decode_fn *decode; /* NULL for a field that is accepted and not used */
    size_t offset;
    enum presence presence;
};

int decode_fields(json_t *value, const struct field *fields, void *out, struct decoder *decoder);
int decode_list(json_t *value, decode_fn *each, void *out, struct decoder *decoder);
int decode_map(json_t *value, decode_entry_fn *each, void *out, struct decoder *decoder);

/* Runs `decode` on a value that errors should call `key`, below the current path. */
int decode_member(const char *key, json_t *value, decode_fn *decode, void *out,
                  struct decoder *decoder);

/* Fails with "PATH: message", or "PATH.KEY: message". */
int decode_fail(struct decoder *decoder, const char *format, ...) PRINTF(2, 3);
int decode_fail_at(struct decoder *decoder, const char *key, const char *format, ...) PRINTF(3, 4);

/* For a value that is probably in the wrong unit. Admission only warns, and then this returns 0. */
int decode_wrong_unit(struct decoder *decoder, const char *format, ...) PRINTF(2, 3);

struct maybe_bool {
    bool set, value;
};

struct maybe_u32 {
    bool set;
    uint32_t value;
};

/* Strings and JSON values are borrowed from the input. */
decode_fn decode_bool;       /* bool */
decode_fn decode_maybe_bool; /* struct maybe_bool */
decode_fn decode_u32;        /* uint32_t */
decode_fn decode_maybe_u32;  /* struct maybe_u32 */
decode_fn decode_text;       /* const char * */
decode_fn decode_name;       /* const char *, no longer than an object's name */
decode_fn decode_text_list;  /* json_t * */
decode_fn decode_text_map;   /* json_t * */
decode_fn decode_cpu;        /* added to a struct cpus */
decode_fn decode_cpus;       /* a list, each added to a struct cpus */
