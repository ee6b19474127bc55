/* Objects from files, for running without a cluster. */
#pragma once

#include "wattle/options.h"
#include "wattle/rows.h"

/* Whether a file of this name is read: *.yaml, *.yml or *.json, and not hidden. */
bool manifest_has_name(const char *name);

/* The sorted names of the manifests in a directory, as a JSON array. */
int manifest_list(int directory_fd, json_t **names, struct error *err);

/* `*objects` becomes an array of the file's objects that Wattle reads. Lists are unpacked. */
int manifest_read(int fd, const char *file, json_t **objects, struct error *err);

/*
 * Turns {file name: objects} into what an API server would show this agent: the policy objects
 * of its namespace, and its Node. What has to be left out becomes a problem row.
 */
void manifest_assemble(json_t *files, const struct options *options, struct rows *out);
