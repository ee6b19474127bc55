/* What the files behind yaml.h share. */
#pragma once

#include "wattle/yaml.h"

#define REPEATED_KEY "a key appears twice (is a --- missing?): "

/*
 * A place is a line's number, or [line, inside]. Inside a mapping or a sequence are the places of
 * its members, and inside a literal block is the line on which its text starts. Steals `inside`,
 * which may be NULL.
 */
json_t *place_new(size_t line, json_t *inside);

/* The same place, moved to the line of its key. Steals `place`. */
json_t *place_moved(json_t *place, size_t line);

/* An integer if the number is whole: JSON has one kind, so 1500.0 reaches a server as 1500. */
json_t *yaml_number(double real);

/* Appends the documents of a stream of JSON values. `places` may be NULL. */
int yaml_parse_json(const char *text, size_t bytes, json_t *documents, json_t *places,
                    struct error *err);
