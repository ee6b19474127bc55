/* What a worker is, and the loop that all of them share. */
#pragma once

#include "wattle/base/ratelimit.h"
#include "wattle/model/options.h"
#include "wattle/table/bus.h"

enum {
    HEARTBEAT_MS = 3000, /* the supervisor's checks; a worker must wait at least this often */
    MAX_REPLICAS = 16,
    EXIT_MISCONFIGURED = 78, /* EX_CONFIG: starting it again would not help */
};

struct worker;
struct pass;

/* An omitted privilege is denied. */
struct privileges {
    bool control_hardware; /* stays root, and writes sysfs, MSRs and the journal */
    bool network;
    bool scrape;     /* opens TCP connections, but resolves no name and reads no certificate */
    bool folder;     /* lists a directory from the broker */
    bool serve;      /* accepts connections on a listener from the broker */
    bool time_zones; /* reads tzdata */
    bool checkpoint; /* with MAY_PERSIST: also keeps the checkpoint */
    uint64_t ask;    /* MAY_ASK() bits */
    unsigned demand; /* features */

    /* Reads below these paths of the host's root, which it gets as BROKER_HOST_ROOT. */
    const char *browse[6];
};

struct worker_spec {
    const char *name;

    /* Either a pure function of the table (see reconcile.h), or a loop of its own. */
    void (*reconcile)(struct pass *pass);
    int (*main)(struct worker *worker, struct error *err);

    /* Optional. A reconciler reads in it what it needs once, and then finds that in its pass. */
    int (*start)(struct worker *worker, json_t **start_data, struct error *err);

    /* Optional. Fits `may` to the flags, just before the sandbox is built. */
    void (*adjust)(struct privileges *may, const struct options *options);
    size_t address_offset; /* of the option that says where it serves */

    row_mask reads;
    row_mask subjects;              /* if set, a reconciler has no output without such objects */
    const struct excerpt *excerpts; /* of the kinds that it needs only in part; may be NULL */
    row_mask writes[MAX_OUTPUTS];   /* one section each */
    struct privileges may;

    /* Set if it changes the node: what the user can do if it stops before it has undone that. */
    const char *undo_hint;

    /*
     * It is forked while this feature is on, and killed when it goes off. To clean up first, it
     * demands the feature itself. If it has stored anything, it starts with that demand.
     */
    unsigned feature;
    unsigned debounce_ms;     /* delays each pass of a reconciler whose output is not urgent */
    unsigned min_interval_ms; /* between such a reconciler's requests, after a first burst */
    bool on_demand;           /* only reads, and only when asked: it is not on the bus */
    bool essential;           /* cannot be switched off */
};

/* The types of all its outputs. */
row_mask worker_spec_writes(const struct worker_spec *spec);

struct worker {
    const struct worker_spec *spec;
    const struct options *options;
    struct table *table;
    unsigned member, replica, replicas;
    int broker_fd;
    struct bus_sockets sockets;

    struct rows view;    /* the inputs, as of the last worker_refresh() */
    uint64_t generation; /* their table_input_generation() */
    bool has_news;       /* set by a refresh, unless all that changed lies outside the excerpts */

    /* Private to worker.c */
    int signal_fd;
    struct bus bus;
    int64_t woke_us, trim_at_ms;
    struct section_copy {
        struct buffer bytes;         /* of an input of structs or requests */
        struct documents *documents; /* of an input of objects */
        uint64_t generation;
        bool valid;
        bool unannounced; /* of an output */
    } copies[MAX_SECTIONS];
};

/* Joins the bus and runs the worker. Returns its exit status. */
int worker_run(struct worker *worker);

/*
 * The exit status of a worker that cannot start. It is restarted after a shortage of memory or
 * descriptors, and after a fault that an earlier process of it did not have.
 */
int worker_exit_status(const struct worker *worker, const struct error *err);

/* Puts a worker on the bus, and gives it all its inputs from its next refresh on. */
int worker_leave_standby(struct worker *worker, struct error *err);

/* Brings the view up to date and returns the types that changed. */
row_mask worker_refresh(struct worker *worker);

/*
 * Requests are not in the view, since thousands may wait for their turn. This is a new array of
 * struct iovec with their texts, which are good until the next refresh.
 */
struct buffer worker_request_texts(const struct worker *worker);

/* Whether every section that supplies these types has been published in this run. */
bool worker_has(const struct worker *worker, row_mask types);

/* True if the writers of these types have no work pending, and the view has their latest rows. */
bool worker_inputs_settled(const struct worker *worker, row_mask types);

/*
 * Publishes one of the spec's outputs, if it changed, and logs the problems that are new in it.
 * Readers are woken by the next worker_wait(). False if it failed: try again later. Until then
 * table_unpublished() names the section.
 */
bool worker_publish(struct worker *worker, unsigned output, const struct rows *rows);
bool worker_publish_bytes(struct worker *worker, unsigned output, const struct buffer *bytes);

/* The same for an array of objects' texts, which may be too many to copy. */
bool worker_publish_texts(struct worker *worker, unsigned output, enum kind kind,
                          const json_t *texts);

/* Grows with each version of an output; 0 until it is first published in this run. */
uint64_t worker_generation(const struct worker *worker, unsigned output);

/* The rows that this member last published in an output, even if that was before a crash. */
void worker_read_own_output(const struct worker *worker, unsigned output, struct rows *out);

/* Replaces this worker's demands. */
void worker_demand(struct worker *worker, unsigned features);

/* Counts a piece of work that began at `began_us`. */
void worker_account(struct worker *worker, int64_t began_us);

/* Declares that the current view has been fully dealt with. */
void worker_finish(struct worker *worker);

/* Sleeps until an event, one of `fds` or the deadline. The supervisor makes up for a lost event. */
void worker_wait(struct worker *worker, struct pollfd *fds, size_t count, int64_t deadline_ms);

/* Wakes the readers of what has been published, for a worker that is about to be busy. */
void worker_announce(struct worker *worker);

/* Returns a descriptor of --host-root, for a worker that may browse it. */
int worker_open_host_root(const struct worker *worker, struct error *err);

bool worker_stopping(const struct worker *worker);
bool worker_restoring(const struct worker *worker);

/* The settings in the view. All is off while the node is not selected or is being restored. */
const struct settings_row *worker_settings(const struct worker *worker);

/* For calls to the kubelet, as the flags have it. */
struct ratelimit kubelet_ratelimit(const struct options *options);

/* Why the plan in `view` is not in force, or not up to date. NULL if it is. */
const char *why_not_applied(const struct rows *view);
