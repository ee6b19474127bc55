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

/* Opens each file that these arguments of -f name: a file, a directory of them, or "-". */
int manifest_visit(const char *const *paths, manifest_visit_fn *visit, void *context,
                   struct error *err);

/* A document's kind, or KINDS for one that Wattle does not know. */
int manifest_kind(json_t *document, struct decoder *decoder);

/* A reference to a list's item, with the type that an API server leaves out of a NodeList's. */
json_t *manifest_typed_item(json_t *item, const json_t *list);

/* Refuses what an API server would, short of looking into the spec. */
int manifest_check_envelope(json_t *document, struct decoder *decoder);

#define MANIFEST_IS_BLANK "the file is empty, which removes no object (deleting the file does)"

/*
 * `*objects` becomes an array of the file's objects that Wattle reads. Lists are unpacked. For a
 * file that is blank, as a failed export leaves it, it becomes JSON's null.
 */
int manifest_read(int fd, const char *file, json_t **objects, struct error *err);

/*
 * Turns {file name: objects} into what an API server would show this agent: the policy objects
 * of its namespace, and its Node. What has to be left out becomes a problem row.
 */
void manifest_assemble(json_t *files, const struct options *options, struct rows *out);
