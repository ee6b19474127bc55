/* What the files behind yaml.h share. */
#pragma once

#include "wattle/json/yaml.h"

#define REPEATED_KEY "a key appears twice (is a --- missing?): "

/* yaml.c: where the documents of a text go. */
struct sink {
    yaml_visit_fn *visit;
    void *context;
    bool locating;
    struct json_pool *pool; /* NULL if the visitor may change what it gets */
    size_t documents, collections;
    struct error *err;
};

/* Steals a value, and returns it in less memory if it can. */
json_t *sink_share(struct sink *sink, json_t *json);

/* Steals a document and the inside of its place, checks its size, and has it visited. */
int sink_deliver(struct sink *sink, json_t *document, struct place place);

/* yaml_stream.c. Sets `*unparsed` if libyaml refuses the text. */
int yaml_parse_stream(const char *text, size_t bytes, struct sink *sink, bool *unparsed);

/*
 * yaml_json.c: for text that libyaml has refused. That error stands, unless the text starts as a
 * stream of JSON values. Those that the sink has had are passed over.
 */
int yaml_retry_as_json(const char *text, size_t bytes, struct sink *sink);

/* yaml_scalar.c: what text without quotes stands for. */
json_t *yaml_plain_scalar(const char *text);

/* An integer if the number is whole: JSON has one kind, so 1500.0 reaches a server as 1500. */
json_t *yaml_number(double real);

/*
 * yaml_place.c. Inside the place of a mapping or a sequence are those of its members, and inside
 * that of a literal block is the line on which its text starts. Each counts its lines from its
 * parent's, so that the places of similar objects are equal and can be shared.
 *
 * Adds the member `key` or, if that is NULL, the item `index`. Steals `member.inside`.
 */
void place_add(struct place *parent, const char *key, size_t index, struct place member);
