/* What the files behind yaml.h share. */
#pragma once

#include "wattle/json/yaml.h"

/* yaml.c: where the documents of a text go. */
struct sink {
    yaml_visit_fn *visit;
    void *context;
    bool locating;
    size_t documents, collections;
    struct error *err;
};

/* Checks a document's size, and lends the document to the visitor. */
int sink_deliver(struct sink *sink, json_t *document, struct place place);

/* yaml_stream.c. Sets `*unparsed` if libyaml refuses the text. */
int yaml_parse_stream(const char *text, size_t bytes, struct sink *sink, bool *unparsed);

/* yaml_scalar.c: what text without quotes stands for. */
json_t *yaml_plain_scalar(const char *text);

/*
 * yaml_place.c. The `inside` of a mapping or a sequence holds the places of its members. That of a
 * literal block holds the line on which its text starts. Lines are relative to the parent's line.
 *
 * Adds the member `key` or, if that is NULL, the item `index`. Steals `member.inside`.
 */
void place_add(struct place *parent, const char *key, size_t index, struct place member);
