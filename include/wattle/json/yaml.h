/* YAML and JSON text to JSON values, with the meaning that kubectl gives it. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/json/json.h"

/* Reads a file to its end. `*documents` becomes an array of its non-empty documents. */
int yaml_read(int fd, json_t **documents, struct error *err);

/* The same for text, which must have a NUL after its `bytes`. */
int yaml_parse(const char *text, size_t bytes, json_t **documents, struct error *err);

/* Where in its file a value was. The line is 0 if unknown, or if it was not asked for. */
struct place {
    uint32_t line;
    json_t *inside;
};

/* The document and its place are lent. An alias is the same value as its anchor: change neither. */
typedef int yaml_visit_fn(json_t *document, struct place place, void *context, struct error *err);

/* As yaml_read(), but holds only one document at a time. Stops at the first error. */
int yaml_visit(int fd, yaml_visit_fn *visit, void *context, struct error *err);
int yaml_visit_located(int fd, yaml_visit_fn *visit, void *context, struct error *err);

/* The place of what a path such as "spec.schedule[2].time" leads to, or of its nearest parent. */
struct place place_at(struct place place, const char *path);

/* Its line in the file. A `text_line` above 0 asks for that line of a literal (|) block. */
uint32_t place_line(struct place place, uint32_t text_line);
