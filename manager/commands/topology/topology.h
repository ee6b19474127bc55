/* What the `wattle topology` commands share: their input, and its way to the terminal. */
#pragma once

#include "manager/commands/client.h"
#include "manager/commands/commands.h"
#include "nrt/nrt.h"

/* An empty list that takes the groups which --group allows. */
struct nrt_list topology_list(const struct options *options);

/* A file, a directory of them, or "-". */
int topology_read_path(const char *path, struct nrt_list *list, struct error *err);

/* Those of the list's groups that are served. */
int topology_read_cluster(struct client *client, struct nrt_list *list, struct error *err);

/* The files of -f, or else the cluster. Fails if the list's `only_node` is not among them. */
int topology_read(const struct options *options, struct nrt_list *list, struct error *err);

/* Says so on standard error if some of the figures cannot tell what pods hold. */
void topology_note_crane(const struct nrt_list *list);

struct printable {
    char text[MESSAGE_BYTES];
};

/* Text from an object, or the string under `key`, made safe for a terminal. */
struct printable printable(const char *text);
struct printable printable_at(const json_t *entry, const char *key);
