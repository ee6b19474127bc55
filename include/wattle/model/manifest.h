/* Objects from files, for running without a cluster. */
#pragma once

#include "wattle/json/decode.h"
#include "wattle/model/options.h"
#include "wattle/table/rows.h"

/* Whether a file of this name is read: *.yaml, *.yml or *.json, and not hidden. */
bool manifest_has_name(const char *name);

/* The sorted names of the manifests in a directory, as a JSON array. */
int manifest_list(int directory_fd, json_t **names, struct error *err);

typedef void manifest_visit_fn(int fd, const char *path, void *context);

/* Visits each file that the arguments of -f name. Each is a file, a directory or "-". */
int manifest_visit(const char *const *paths, manifest_visit_fn *visit, void *context,
                   struct error *err);

/* A document's kind, or KINDS for one that Wattle does not know. */
int manifest_kind(json_t *document, struct decoder *decoder);

/* A new reference to a list's item, with kind and apiVersion added if the server left them out. */
json_t *manifest_typed_item(json_t *item, const json_t *list);

/* Checks everything but the spec, as an API server would. */
int manifest_check_envelope(json_t *document, struct decoder *decoder);

#define MANIFEST_IS_BLANK "the file is empty, which removes no object (deleting the file does)"

/*
 * Sets `*objects` to an array of the file's objects that Wattle uses, with lists unpacked. For a
 * blank file, such as a failed export leaves behind, `*objects` is JSON's null.
 */
int manifest_read(int fd, const char *file, json_t **objects, struct error *err);

/*
 * Turns {file name: objects} into what an API server would show this agent: the policy objects
 * of its namespace, and its Node. What has to be left out becomes a problem row.
 */
void manifest_assemble(json_t *files, const struct options *options, struct rows *out);
