/*
 * What is wrong with one object, as a JSON array of {severity, field, message}. An error also has
 * a `reason`.
 */
#pragma once

#include "wattle/json/json.h"

/* Koordinator's reasons, including its misspelling. */
#define REASON_UNPARSED "ParseConfigFail"
#define REASON_INVALID "ConfigParamInvalid"
#define REASON_OVERLAP "NodeStrategiesOverlap"
#define REASON_NODE_CONFLICT "ExistNodeConfict"

enum { MAX_FINDINGS = 1000 }; /* past this, only errors are added, up to twice as many */

/* Both return the new finding, or NULL if there is no room. The reason may be NULL. */
json_t *finding_warn(json_t *findings, const char *field, const char *format, ...) PRINTF(3, 4);
json_t *finding_fail(json_t *findings, const char *reason, const char *field, const char *format,
                     ...) PRINTF(4, 5);

/* Turns a finding into a warning, and appends `note` to its message. */
void finding_soften(json_t *finding, const char *note);
#define AS_BEFORE " (as before this change)"

bool finding_is_error(const json_t *finding);
bool findings_are_full(const json_t *findings);

/* The first error from index `from` on, or NULL. */
json_t *findings_first_error(const json_t *findings, size_t from);

/* "field: message". Newly allocated. */
char *finding_text(const json_t *finding);

/* Looks for the name that a misspelt one was meant to be. Start with only `typed` set. */
struct nearest {
    const char *typed;
    const char *name; /* NULL while none is near */
    size_t edits;
};

void nearest_consider(struct nearest *nearest, const char *name);

struct hint {
    char text[NAME_BYTES + 32];
};

/* "; did you mean NAME?", or nothing. */
struct hint nearest_hint(const struct nearest *nearest);
