/* Koordinator's SLO ConfigMap: what its files share. */
#pragma once

#include "wattle/json/findings.h"

/* A table of these ends with a row of zeros. */
struct slo_field {
    const char *name; /* NULL for one that is SLO_EMBEDDED */
    enum slo_type {
        SLO_END,
        SLO_BOOL,
        SLO_STRING,
        SLO_INT32,
        SLO_INT64,
        SLO_FLOAT,
        SLO_INT32_OR_STRING,
        SLO_QUANTITY,
        SLO_DURATION,
        SLO_ANYTHING,
        SLO_STRUCT,
        SLO_EMBEDDED, /* its fields stand among those of its parent */
    } type;
    enum slo_shape {
        SLO_ONE,
        SLO_LIST,
        SLO_MAP,
    } shape;
    const struct slo_field *fields;
    const char *go_type; /* of an SLO_EMBEDDED field, for the paths in a denial */

    struct slo_bound {
        enum { SLO_UNBOUNDED, SLO_INCLUSIVE, SLO_EXCLUSIVE } kind;
        int value;
    } low, high;
    const char *below, *above; /* the other field of a pair, which must be set too */
};

enum slo_key_id {
    SLO_COLOCATION,
    SLO_THRESHOLD,
    SLO_QOS,
    SLO_SYSTEM,
    SLO_BURST,
    SLO_KEYS,
};

/* In the order in which they are checked. */
extern const struct slo_key {
    const char *name;
    const char *go_type;
    const char *strategies; /* the key of its list of strategies */
    const struct slo_field *fields;
} slo_keys[SLO_KEYS];

/* Marks, in a decoded strategy, that it has a member beside its name and its selector. */
#define SLO_HAS_SETTINGS ""

/*
 * Reads a key's text as Go would, into an object whose members have the tables' spelling. What is
 * unset is left out, and what has the wrong type is null. Returns NULL if the text is not a JSON
 * object. `lines` gets the line of each member, by its path.
 */
json_t *slo_decode(const struct slo_key *key, const json_t *text, json_t *lines, json_t *findings);

/* Checks ranges and pairs. The first finding gets a denial that lists all the violations. */
void slo_check_fields(const struct slo_key *key, json_t *config, json_t *findings);

void slo_check_network(json_t *qos, json_t *system, json_t *findings);

/* Gives an error its `denial`: the message, which is stolen, wrapped with the reason. */
void slo_deny(json_t *finding, json_t *message);
