/* Keeps an up-to-date cluster view for the reviews to use. */
#include "webhook.h"

#include <pthread.h>
#include <stdlib.h>

#include "wattle/worker/connections.h"

enum {
    FIRST_LIST_MS = 3000, /* how long the first clients wait for the objects to be listed */
    REST_FACTOR = 4,      /* the pause after indexing, as a multiple of the time it took */
};

struct snapshot {
    struct cluster_view cluster_view;
    _Atomic unsigned users;
    struct snapshot *older;
};

const struct excerpt webhook_excerpts[] = {
    { KIND_POWER_NODE,
      .fields = (const char *const[]){ "metadata.name", "status.hardware", NULL } },
    { .kind = KINDS },
};

static pthread_mutex_t latest_lock = PTHREAD_MUTEX_INITIALIZER;
static struct snapshot *latest; /* written by the main thread only */

const struct cluster_view *cluster_view_acquire(void)
{
    pthread_mutex_lock(&latest_lock);
    struct snapshot *snapshot = latest;
    snapshot->users++;
    pthread_mutex_unlock(&latest_lock);
    return &snapshot->cluster_view;
}

void cluster_view_release(const struct cluster_view *cluster_view)
{
    ((struct snapshot *)cluster_view)->users--;
}

/* The main thread frees old views, so that no review has to wait for that. */
static void free_older_views(void)
{
    for (struct snapshot **link = &latest->older, *snapshot; (snapshot = *link);) {
        if (snapshot->users > 0) {
            link = &snapshot->older;
            continue;
        }
        *link = snapshot->older;
        cluster_view_free(&snapshot->cluster_view);
        free(snapshot);
    }
}

static void replace_view(const struct worker *worker, row_mask changed)
{
    struct snapshot *old = latest, *fresh = xcalloc(1, sizeof *fresh);

    fresh->cluster_view =
        cluster_view_new(worker->options, &worker->view,
                         old && !(changed & OBJECTS(NODE)) ? &old->cluster_view : NULL);
    fresh->cluster_view.nodes_unknown = !worker_has(worker, OBJECTS(NODE));
    fresh->older = old;

    pthread_mutex_lock(&latest_lock);
    latest = fresh;
    pthread_mutex_unlock(&latest_lock);
}

/* Returns the earliest time of the next call. */
static int64_t follow_table(struct worker *worker)
{
    int64_t began_us = monotonic_us();
    row_mask changed = worker_refresh(worker);

    if ((changed & CLUSTER_VIEW_OBJECTS) || !latest) {
        replace_view(worker, changed);
        worker_account(worker, began_us);
    }
    if (changed & OBJECTS(WEBHOOK_SECRET))
        OBJECT_EACH (&worker->view, KIND_WEBHOOK_SECRET, secret)
            certificate_take(secret);
    worker_finish(worker);
    return monotonic_ms() + (monotonic_us() - began_us) / 1000 * REST_FACTOR;
}

int webhook_main(struct worker *worker, struct error *err)
{
    bool watching = worker->options->watch_slo_config;
    row_mask awaited = CLUSTER_VIEW_OBJECTS & ~(watching ? 0 : OBJECTS(CONFIG_MAP));
    int64_t serve_at_ms = monotonic_ms() + FIRST_LIST_MS, rest_until_ms = 0;

    worker_demand(worker, watching ? FEATURE_SLO_CONFIG : 0);
    certificate_open(worker);
    for (follow_table(worker); !worker_has(worker, awaited) && monotonic_ms() < serve_at_ms;
         follow_table(worker))
        worker_wait(worker, NULL, 0, serve_at_ms);
    if (server_start(worker, err) < 0)
        return -err->code;

    for (;;) {
        if (monotonic_ms() >= rest_until_ms)
            rest_until_ms = follow_table(worker);
        free_older_views();
        bool behind = worker->generation != table_input_generation(worker->table, worker->member);
        /* Other threads set deadlines meanwhile, but none that is sooner than REQUEST_MS. */
        int64_t due_ms = connections_sweep(),
                sweep_at_ms = MIN(due_ms, monotonic_ms() + REQUEST_MS);
        worker_wait(worker, NULL, 0, behind ? MIN(rest_until_ms, sweep_at_ms) : sweep_at_ms);
    }
}
