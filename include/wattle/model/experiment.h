/* A PowerExperiment's timetable, what a node measures, and the result. docs/experiments.md
 * explains. */
#pragma once

#include "wattle/base/histogram.h"
#include "wattle/model/model.h"

#define PHASE_RUNNING "Running"
#define PHASE_FINISHED "Finished"
#define PHASE_ABORTED "Aborted"

#define NO_METER \
    "no RAPL counter or power sensor meters the CPU packages, so nothing can be measured"

/* ---- timetable.c ---- */

/* A long run records several pairs of blocks as one round, so that a report stays small. */
enum { MAX_ROUNDS = 256 };

struct timetable {
    char run[20];     /* identifies the experiment and its start, and decides the order */
    int64_t start_ms; /* since the Unix epoch, as all the times here */
    int64_t block_ms, washout_ms;
    uint32_t pairs_per_round, rounds;
};

struct timetable timetable_of(const struct experiment_spec *spec, const char *uid, int64_t start_s);
int64_t timetable_block_start_ms(const struct timetable *timetable, uint32_t block);
uint32_t timetable_blocks(const struct timetable *timetable);
int64_t timetable_end_s(const struct timetable *timetable);

/* Each pair has both arms, in an order that is random but the same on every node. */
enum arm timetable_arm(const struct timetable *timetable, uint32_t block);

/* ---- measurements.c ---- */

/* Each arm's means in a round, on one node or on all. */
struct round {
    bool has_watts, has_requests;
    double watts[ARMS], requests_per_s[ARMS];
};

struct measurements {
    struct round rounds[MAX_ROUNDS];
    struct histogram latency[ARMS];
    char work_error[MESSAGE_BYTES];
};

/* A new value for a PowerNode's `status.experiment`. */
json_t *measurements_encode(const struct measurements *measured, const struct timetable *timetable);

/* False, with `out` empty, if the report is of another run. A round that is unsound is left out. */
bool measurements_decode(const json_t *report, const struct timetable *timetable,
                         struct measurements *out);

/* ---- estimate.c ---- */

struct estimate {
    uint32_t rounds;  /* that counted; under 2 there are no figures */
    bool is_adjusted; /* for the requests */
    bool serves_less; /* the candidate, and not by chance */
    double saving_watts;
    double saving_percent, low_percent, high_percent;
    double watts[ARMS], requests_per_s[ARMS];
};

struct estimate estimate_saving(const struct round *rounds, uint32_t count);

/* "Saves", "Costs" or "Inconclusive" */
const char *estimate_verdict(const struct estimate *estimate);

/* ---- result.c ---- */

/* A new `status.result`, from {node's name: its report, or null}. */
json_t *experiment_result(const struct experiment_spec *spec, const struct timetable *timetable,
                          json_t *reports);
