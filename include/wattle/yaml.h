/* YAML and JSON text to JSON values, with the meaning that kubectl gives it. */
#pragma once

#include "wattle/error.h"
#include "wattle/json.h"

/* Reads a file to its end. `*documents` becomes an array of its non-empty documents. */
int yaml_read(int fd, json_t **documents, struct error *err);

int yaml_parse(const char *text, size_t bytes, json_t **documents, struct error *err);

/*
 * As yaml_read(), and `*places` gets a place for each document. After an error, both hold the
 * documents that came before it.
 */
int yaml_read_located(int fd, json_t **documents, json_t **places, struct error *err);

/* The place of what a path such as "spec.schedule[2].time" leads to, or of its nearest parent. */
const json_t *place_at(const json_t *place, const char *path);

/* Its line in the file. A `text_line` above 0 asks for that line of a literal (|) block. */
uint32_t place_line(const json_t *place, uint32_t text_line);
