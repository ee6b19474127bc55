/* What the `wattle topology` commands share: reading objects, and printing their text safely. */
#pragma once

#include "manager/commands/cluster/client.h"
#include "manager/commands/commands.h"
#include "nrt/nrt.h"

/* An empty list that takes the groups which --group allows. */
struct nrt_list topology_list(const struct options *options);

/* Reads a file, a directory of files, or "-". */
int topology_read_path(const char *path, struct nrt_list *list, struct error *err);

/* Reads each of the list's API groups that the cluster serves. */
int topology_read_cluster(struct client *client, struct nrt_list *list, struct error *err);

/* Reads the files of -f, or else the cluster. Fails if the list's `only_node` is not found. */
int topology_read(const struct options *options, struct nrt_list *list, struct error *err);

/* Notes on standard error if the list has Crane's objects, which omit what pods hold. */
void topology_note_crane(const struct nrt_list *list);

struct printable {
    char text[MESSAGE_BYTES];
};

/* Text from an object, or the string under `key`, made safe for a terminal. */
struct printable printable(const char *text);
struct printable printable_at(const json_t *entry, const char *key);
