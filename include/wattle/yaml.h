/* YAML (and so JSON) text to JSON values, with the meaning that kubectl gives it. */
#pragma once

#include "wattle/error.h"
#include "wattle/json.h"

/* Reads a file to its end. `*documents` becomes an array of its non-empty documents. */
int yaml_read(int fd, json_t **documents, struct error *err);

int yaml_parse(const char *text, size_t bytes, json_t **documents, struct error *err);
