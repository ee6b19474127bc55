/* NodeResourceTopology objects of either API group, and exact answers to questions about them. */
#pragma once

#include "wattle/kube/nrt_policy.h"
#include "wattle/kube/object.h"
#include "wattle/kube/quantity.h"

enum {
    MAX_NRT_RESOURCES = 256, /* in one zone, and different ones in one node */
    MAX_NRT_ANCESTORS = 8,   /* of one zone */
};

enum nrt_group {
    NRT_K8S = 1 << 0,
    NRT_CRANE = 1 << 1,
    NRT_ANY_GROUP = NRT_K8S | NRT_CRANE,
};

/* The versions that can be read, best first. Ends in a row of zeros. */
extern const struct nrt_version {
    const char *api_version;
    enum nrt_group group;
    bool has_attributes;
} nrt_versions[];

/* Crane's objects do not say what is available, so there it equals the allocatable. */
struct nrt_resource {
    const char *name;
    struct quantity capacity, allocatable, available;
    const struct nrt_resource *part_of; /* the entry of the nearest zone above that lists it too */
    bool divided;                       /* a zone below lists it too */
};

struct nrt_zone {
    const char *name, *type, *parent_name;
    struct nrt_zone *parent; /* NULL if it names none, or one that the object does not list */
    bool holds_pods;         /* pods are placed here, not in its parent or its children */
    const json_t *json;
    struct nrt_resource *resources;
    size_t resource_count;
};

/* The strings point into `json`. */
struct nrt {
    json_t *json;
    const struct nrt_version *version;
    const char *name, *fingerprint;
    json_t *attributes; /* a map */
    json_t *policies;   /* a list of words such as SingleNUMANodePodLevel */
    struct nrt_zone *zones;
    size_t zone_count;
    struct nrt_zone total; /* under the node's name; a child's figures count in its parent's */
};

/* decode.c */

int nrt_decode(json_t *json, const struct nrt_version *version, struct nrt *out, struct error *err);
void nrt_free(struct nrt *nrt);

/* tree.c */

/* For nrt_decode(): works out what follows from the zones' parents, and refuses a cycle. */
int nrt_link_zones(struct nrt *nrt, struct error *err);

size_t nrt_count_pod_zones(const struct nrt *nrt);

/* The zone's own entry, else an ancestor's that is not divided among its children, else NULL. */
const struct nrt_resource *nrt_usable_resource(const struct nrt_zone *zone, const char *name);

/* What is available, but no more than in any zone above. */
struct quantity nrt_room(const struct nrt_resource *resource);

/* list.c */

/* The first object read for each node, in order. A k8s object replaces one of Crane's. */
struct nrt_list {
    enum nrt_group groups; /* objects of other groups are left out */
    const char *only_node; /* and so are those of other nodes, unless this is NULL */

    struct nrt *items;
    size_t count, capacity;
    json_t *positions; /* by name */
    bool from_list;    /* some document was a list, perhaps an empty one */
};

#define AUTO_NRT_LIST __attribute__((cleanup(nrt_list_free)))
#define NRT_EACH(list, each)                                                                       \
    for (const struct nrt *each = (list)->items; (each) && (each) < (list)->items + (list)->count; \
         (each)++)
#define NRT_ZONE_EACH(nrt, zone)                                                                \
    for (const struct nrt_zone *zone = (nrt)->zones; (zone) < (nrt)->zones + (nrt)->zone_count; \
         (zone)++)
#define NRT_RESOURCE_EACH(zone, resource)                         \
    for (const struct nrt_resource *resource = (zone)->resources; \
         (resource) < (zone)->resources + (zone)->resource_count; (resource)++)

/* Adds an object, or a list's items. Returns 1 if the document held only other kinds. */
int nrt_list_add(struct nrt_list *list, json_t *document, struct error *err);
void nrt_list_free(struct nrt_list *list);

/* Each nrt_find function returns the first match, or NULL. */
const struct nrt *nrt_find(const struct nrt_list *list, const char *name);

/* policy.c */

/* What a scheduler makes of the object: valid attributes override its first listed policy. */
struct nrt_policy nrt_policy(const struct nrt *nrt);

/* Takes the same words as nrt_check_policy(). */
bool nrt_has_policy(const struct nrt *nrt, const char *word);

/* query.c. Requests and paddings are JSON maps from a resource's name to a quantity. */

/* Reads "cpu=4,memory=8Gi", less what belongs to no zone, such as ephemeral-storage. */
int nrt_requests_parse(const char *text, json_t **requests, struct error *err);

const struct nrt_resource *nrt_find_resource(const struct nrt_zone *zone, const char *name);
const struct nrt_zone *nrt_find_zone(const struct nrt *nrt, const char *name);

/* Also takes a number, as "1" or "node-1", whatever the object's group calls that zone. */
const struct nrt_zone *nrt_choose_zone(const struct nrt *nrt, const char *name_or_id);

/* A new map of what is available. Of entries with one name, it keeps the last. */
json_t *nrt_available(const struct nrt_zone *zone);

/* The most that any one zone for pods has, or 0. */
struct quantity nrt_max_allocatable(const struct nrt *nrt, const char *resource);

/* A resource that is not listed fails even a request for 0. */
bool nrt_zone_fits(const struct nrt_zone *zone, json_t *requests);
bool nrt_node_fits(const struct nrt *nrt, json_t *requests);

/*
 * Sets `paddings[zone's name]` to what must be consumed so that only `leave` is available.
 * Returns -ENOENT if the zone does not list a resource, else -ENOSPC if it has too little.
 */
int nrt_pad_zone(const struct nrt_zone *zone, json_t *leave, json_t *paddings, struct error *err);

/* Pads each zone for pods. The first of several is left no cpu and no memory. */
int nrt_pad_node(const struct nrt *nrt, json_t *leave, json_t *paddings, struct error *err);

/* compare.c. It is an error, -ENOENT, if `after` lacks something that `before` has. */

/* Appends {node, zone, resource, before, after} for each amount available that differs. */
int nrt_diff(const struct nrt *before, const struct nrt *after, json_t *changes, struct error *err);

struct nrt_consumption {
    json_t *requests;
    bool guaranteed; /* other pods' cpu and memory are charged to no zone */
    bool whole_node; /* look at the totals */
};

bool nrt_is_charged(const struct nrt_consumption *consumed, const char *resource);

/* `*payer` becomes the first zone for pods, or the total, that lost the requests; else NULL. */
int nrt_find_payer(const struct nrt *before, const struct nrt *after,
                   const struct nrt_consumption *consumed, const struct nrt_zone **payer,
                   struct error *err);

/* Compares zones, attributes and policies; not the order of resources or a quantity's spelling. */
bool nrt_same(const struct nrt *a, const struct nrt *b);
