/* The `api` worker: objects in, from a cluster or a folder, and requests out. */
#pragma once

#include "queue.h"
#include "wattle/base/ratelimit.h"
#include "wattle/client/discovery.h"
#include "wattle/client/http.h"
#include "wattle/json/json_list.h"
#include "wattle/worker/worker.h"

/* Which objects of a kind are watched, and what is kept of each. */
struct resource {
    enum kind kind;
    enum {
        IN_OUR_NAMESPACE,
        EVERYWHERE,
        IN_SLO_NAMESPACE,
    } scope;
    const char *node_field; /* if set, only objects in which this field is our node's name */
    const char *name;       /* only the object of this name */
    size_t name_option;     /* or, if set, of the name at this offset in `struct options` */
    const char *label_selector;
    unsigned feature; /* the kind is watched only while this feature is on */

    const char *const *fields;          /* all that is parsed of an object; NULL for the whole */
    json_t *(*project)(json_t *object); /* what is kept, if not all that; NULL leaves it out */

    /* If set, these are published as the server wrote them, and `fields` serves only `api`. */
    const char *const *unparsed_fields;

    /* True of a pod that matters, a released PowerNode, or an object that needs a worker. */
    bool (*marks)(json_t *object);
    unsigned worker_feature; /* is demanded while an object is marked */
    bool is_followed;        /* only the budget that `share` follows; absent, it has no uid */
    bool is_paced;           /* it changes all the time, and its readers can wait */
};

/* What a daemon may read and write. */
struct role {
    const struct resource *resources;
    size_t resource_count;
    bool (*may_send)(const struct options *options, const json_t *request);
};

extern const struct role agent_role, operator_role;

/* The agent's resource for pods. */
const struct resource *pod_resource(void);

/* What is read of an object that is very large. */
struct json_read_limit resource_read_limit(const struct resource *resource);

/* The resourceVersion of an object or a list; 0 if it is not a number. */
uint64_t resource_version(const json_t *object);

enum watch_request {
    REQUEST_LIST,
    REQUEST_WATCH,
    REQUEST_DISCOVERY,
};

/* A watch keeps each object as a JSON array with these elements. */
enum {
    ENTRY_TEXT,     /* the kept fields, as compact JSON */
    ENTRY_MARKED,   /* see `marks` in struct resource */
    ENTRY_STARTED,  /* true for a pod that has started */
    ENTRY_UNPARSED, /* the text of its `unparsed_fields`, if there are any */
};

/* Lists a resource and then watches it. */
struct watch {
    struct exchange exchange;
    const struct resource *resource;
    const struct options *options;

    int64_t publish_at_ms;

    json_t *objects;         /* "namespace/name": its entry; NULL until known */
    json_t *listing;         /* the same for a list in progress, or NULL */
    char *page_token;        /* the `continue` token of that list */
    char *version;           /* the resourceVersion to resume from; NULL forces a list */
    uint64_t listed_version; /* of the last list; 0 if the next must be up to date */
    uint64_t newest_version; /* of any object so far */
    uint64_t newest_listed;  /* the same, in the list in progress */
    struct missed *missed;   /* if set, inspects the objects of the first list */
    bool changed;            /* the objects changed since they were last published */
    bool over_quota;         /* some pods were left out for lack of room */
    bool listed;             /* the server has sent a full list at least once */
    bool unserved;           /* the server has confirmed that the kind's CRD is missing */
    bool is_forbidden;       /* or, in its place, that a kind which KPM lacks may not be listed */
    bool down;               /* the last request failed, and the next has had no answer yet */
    bool was_cut_off;        /* the server has been out of reach since the last list */
    bool found_no_server; /* its last request found none that works; the others are to learn it */
    bool expects_news;    /* after a bookmark or a broken watch: list if no event comes */
    char followed_name[NAME_BYTES];

    enum watch_request request; /* the latest */
    enum discovery_step discovery;
    struct json_reader *reader;
    json_t *event_object; /* of the event that is arriving */
    bool within_event;
    unsigned page_items;

    unsigned failures, lists; /* since a watch last worked */
    int64_t began_ms, ends_at_ms, start_at_ms;
    int64_t reread_at_ms; /* while no watch works: when to list instead */
};

void watch_open(struct watch *watch, const struct resource *resource,
                const struct options *options);

/* If one of a server's watches has found it out of reach, they all list again when it is back. */
void watches_share_outage(struct watch *watches, size_t count);

/* Starts or abandons a request as needed, and returns when to call again. */
int64_t watch_run(struct watch *watch, struct http *http);

/* Drops the watch and lists again, to be sure of the present state. */
void watch_relist(struct watch *watch);

/* Turns a followed resource's watch to another name, or with "" to none. */
void watch_follow(struct watch *watch, const char *name);

/* Drops the watch while its resource is not wanted. */
void watch_pause(struct watch *watch);

/* Gets ready for the reply to a request that is about to be sent. */
void watch_expect(struct watch *watch, enum watch_request request);

/* Drops the request in progress and the version, so that a list comes next. */
void watch_abandon(struct watch *watch);

/* Puts what is kept of an object into `set`, or takes it out. Returns whether the set changed. */
bool watch_store(struct watch *watch, json_t *set, json_t *object, bool deleted);

/* Steals `objects`. */
void watch_replace_objects(struct watch *watch, json_t *objects);

bool watch_any_marked(const struct watch *watch);

/* A new array of the objects' texts. Of pods, KIND_POD is the marked ones, KIND_NODE_POD all. */
json_t *watch_texts(struct watch *watch, enum kind kind);

/* A new array with the JSON text of each pod of this kind that fits the quota. */
json_t *pods_within_quota(const struct watch *pods, enum kind kind, bool *exceeded);

/* Appends the watch's objects, as a JSON array. */
void watch_print(const struct watch *watch, struct buffer *out);

/* Uses objects from another source until the next list. Unless `complete`, none is removed. */
void watch_absorb(struct watch *watch, const json_t *objects, bool complete);

/* Keeps an agent's objects on disk. */
struct checkpoint {
    const struct worker *worker;
    json_t *stored;        /* the file as read at startup, until every kind has been listed */
    struct error unusable; /* why `stored` is NULL */
    char boot_id[UID_BYTES];
    int64_t confirmed_s, save_at_ms;
    struct ratelimit ratelimit;
    bool failing, closed;
    bool unread; /* the file could not be read, and has yet to be set aside */
};

/* Loads the checkpoint. A file that is damaged, or from a later release, is set aside. */
void checkpoint_open(struct checkpoint *checkpoint, const struct worker *worker);

/* Fails unless the stored objects are from this node and recent enough. */
int checkpoint_check(struct checkpoint *checkpoint, struct error *err);
const json_t *checkpoint_objects(const struct checkpoint *checkpoint, enum kind kind);
void checkpoint_save_within(struct checkpoint *checkpoint, int64_t delay_ms);

/* Saves if that is due, and returns when to call again. */
int64_t checkpoint_run(struct checkpoint *checkpoint, const struct watch *watches, size_t count);

/* Finds the pods that ran without their profile because the agent was down. */
struct missed {
    json_t *known_uids; /* of the pods in the checkpoint, if it is of this boot */
    json_t *missed_uids;
    uint64_t known_version; /* the checkpoint's newest resourceVersion of a pod */
    int64_t down_s, up_s;   /* Unix times between which the agent was down */
    struct rows problems;
    int64_t forget_at_ms;
};

/* Returns false if there is no checkpoint to compare with, as at the first start on a node. */
bool missed_open(struct missed *missed, const struct checkpoint *checkpoint);
void missed_inspect(struct missed *missed, json_t *pod);
bool missed_has(const struct missed *missed, const json_t *pod);

/* Appends a problem for each finished missed pod, until its Event has had time to be sent. */
void missed_report(struct missed *missed, struct rows *out);

/* Polls --kubelet-read-only-port. */
struct kubelet_port {
    const struct worker *worker;
    struct ratelimit ratelimit;
    int alert_fd; /* readable when a pod's cgroup comes or goes; negative if there is none */
    int64_t changed_ms, poll_at_ms, empty_since_ms;
    bool failing;
};

void kubelet_port_open(struct kubelet_port *port, const struct worker *worker);

/* Feeds `pods` while it is `needed`, and returns when to call again. */
int64_t kubelet_port_run(struct kubelet_port *port, struct watch *pods, bool needed);

enum { MAX_SENDS = 4 }; /* at a time, in each lane */

/* Sends the request rows. */
struct sender {
    struct queue queue;

    /* Pods can cause any number of Events, so Events have a lane apart from the other writes. */
    struct lane {
        struct send {
            struct exchange exchange;
            struct sender *sender;
            struct queued entry; /* as it was at the start */
            char *title;         /* the method and the target; NULL while the slot is free */
        } sends[MAX_SENDS];
        int64_t paused_until_ms;
    } writes, events;
};

void sender_open(struct sender *sender, const struct role *role, const struct options *options);

/* Starts what is due, and returns when to call again. */
int64_t sender_run(struct sender *sender, struct http *http);

/* Elects the operator that may write. Without --enable-leader-election every operator leads. */
struct lease {
    struct exchange exchange;
    const struct options *options;
    json_t *object; /* as last seen; NULL if there is none */
    bool known;     /* `object` is recent enough to base an update on */
    bool writing, failing, resigned;
    int64_t began_ms, changed_ms, next_ms, leads_until_ms;
};

void lease_open(struct lease *lease, const struct options *options);

/* Starts what is due, and returns when to call again. */
int64_t lease_run(struct lease *lease, struct http *http);
bool lease_leads(const struct lease *lease);

/* Releases the lease, so that a standby can take over at once. Call until it returns true. */
bool lease_resign(struct lease *lease, struct http *http);

/* The index of the worker's output that takes this type of row, or -1. */
int api_output(const struct worker *worker, unsigned type);

/* The generation of the kind's section; 0 until it is first published. */
uint64_t api_generation(const struct worker *worker, enum kind kind);

/* Publishes a watch's objects, and what derives from them: release_request or KIND_NODE_POD. */
bool api_publish(struct worker *worker, struct watch *watch, bool with_node_pods);

/* Once KIND_NODE_POD has been demanded it stays published, so that no reader finds stale pods. */
void api_follow_node_pods(const struct worker *worker, struct watch *pods, bool *with_node_pods);

/* Marks the error of a failed first load as fatal to the agent. */
int api_refuse_to_start(struct error *err);

void agent_api_adjust(struct privileges *may, const struct options *options);
int api_follow_cluster(struct worker *worker, const struct role *role, struct error *err);
int api_follow_folder(struct worker *worker, struct error *err);
