/* The `experiment` worker: puts each block's arm in force, and measures it. */
#pragma once

#include "wattle/client/scrape.h"
#include "wattle/model/experiment.h"
#include "wattle/worker/worker.h"

/* ---- choice.c: which experiment this node takes part in ---- */

/* It borrows from the view. */
struct choice {
    const struct object *object; /* NULL if there is none */
    struct experiment_spec spec;
    const json_t *work_pods; /* the selector of the pods that count requests, or NULL */
    struct timetable timetable;
};

/*
 * Adds status rows to `out`. `starts` has the start times of experiments without a cluster, by
 * their identity, and is brought up to date.
 */
struct choice experiment_choose(const struct worker *worker, json_t *starts, struct rows *out);

/* ---- requests.c: the requests that pods serve between two moments ---- */

struct request_counter {
    struct scraper scraper;
    struct counted_pod **pods;
    size_t count;
    struct error failure; /* of this block */
};

/* Each starts a scrape of every pod: the first for those that `choice` selects. */
void requests_begin(struct request_counter *counter, const struct choice *choice,
                    const struct rows *view, int64_t timeout_ms);
void requests_end(struct request_counter *counter, const struct choice *choice,
                  const struct rows *view, int64_t timeout_ms);

/* The requests between those two scrapes. It fails if any pod was missed. */
int requests_collect(struct request_counter *counter, double *per_s, struct histogram *requests,
                     struct error *err);

/* ---- block.c: the measurement of one block ---- */

/* The energy of all packages together. */
struct energy_reading {
    uint64_t total_uj;
    int64_t at_us;
};

struct block {
    uint32_t number;
    enum block_step {
        BLOCK_SWITCHING, /* until the plan follows its arm */
        BLOCK_WASHING_OUT,
        BLOCK_MEASURING,
        BLOCK_CLOSING, /* the pods have been asked for the second time */
        BLOCK_VOID,
    } step;
    int64_t measured_from_us; /* by the monotonic clock */
    struct energy_reading first, last;
};

/* How often the meters are to be read, so that little of a block goes unmeasured. */
uint32_t block_meter_period_ms(const struct timetable *timetable);

/* Takes the steps that are due at `now_ms`, by the wall clock, and returns when the next is. */
int64_t block_run(struct block *block, const struct choice *choice, const struct rows *view,
                  struct request_counter *counter, int64_t now_ms);

/* False if the block was not measured. */
bool block_watts(const struct block *block, const struct timetable *timetable, double *out);
