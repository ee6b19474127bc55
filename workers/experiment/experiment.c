/*
 * The state file has "report", as in the PowerNode, and without a cluster "starts", which
 * experiment_choose() keeps. A restart loses only the round in which it falls.
 */
#include "experiment.h"

#include "wattle/worker/state_file.h"

enum output {
    ARM,
    PROGRESS,
};

#define NO_BLOCK UINT32_MAX

enum {
    ARM_GRACE_MS = 1000,    /* after its block, so that the next arm follows without a gap */
    CLOCK_CHECK_MS = 10000, /* the wall clock may be set at any time */
};

#define CHOICE_INPUTS \
    (OBJECTS(EXPERIMENT) | OBJECTS(WORKLOAD) | OBJECTS(NODE) | ROWS(applied) | ROWS(meter))

/* The round that is being measured. */
struct partial_round {
    uint32_t blocks, counted_blocks;
    struct round sums;
    struct histogram latency[ARMS];
};

struct experiment {
    struct worker *worker;
    struct state_file state_file;
    json_t *starts;
    struct request_counter counter;

    struct timetable timetable; /* that the members below belong to */
    struct measurements measured;
    struct partial_round partial;
    struct block block;
    int64_t arm_expires_ms;
};

static void save(struct experiment *self)
{
    state_file_replace(&self->state_file,
                       json_pack("{so,so}", "starts", json_copy(self->starts), "report",
                                 measurements_encode(&self->measured, &self->timetable)));
}

static void take_up(struct experiment *self, const struct timetable *timetable)
{
    self->timetable = *timetable;
    self->partial = (struct partial_round){ 0 };
    self->block.number = NO_BLOCK;
    measurements_decode(json_at(self->state_file.entries, "report"), timetable, &self->measured);
    save(self);
}

static void add_block(struct experiment *self, const struct choice *choice)
{
    struct partial_round *partial = &self->partial;
    enum arm arm = timetable_arm(&self->timetable, self->block.number);
    double watts, per_s, share = 1.0 / self->timetable.pairs_per_round;
    struct histogram requests;
    struct error err;

    if (!block_watts(&self->block, &self->timetable, &watts))
        return;
    partial->blocks++;
    partial->sums.watts[arm] += share * watts;
    if (!choice->spec.work.endpoint.port)
        return;
    if (requests_collect(&self->counter, &per_s, &requests, &err) < 0) {
        TEXT_COPY(self->measured.work_error, err.text);
        return;
    }
    partial->counted_blocks++;
    partial->sums.requests_per_s[arm] += share * per_s;
    histogram_add(&partial->latency[arm], 1, &requests);
}

static void end_round(struct experiment *self, uint32_t number)
{
    struct partial_round *partial = &self->partial;
    uint32_t blocks = ARMS * self->timetable.pairs_per_round;

    partial->sums.has_watts = partial->blocks == blocks;
    partial->sums.has_requests = partial->counted_blocks == blocks;
    self->measured.rounds[number] = partial->sums;
    for (enum arm arm = 0; partial->sums.has_requests && arm < ARMS; arm++)
        histogram_add(&self->measured.latency[arm], 1, &partial->latency[arm]);
    *partial = (struct partial_round){ 0 };
    save(self);
}

/* `next` may be any block, or NO_BLOCK, since the clock can jump. */
static void change_block(struct experiment *self, const struct choice *choice, uint32_t next,
                         int64_t now_ms)
{
    const struct timetable *timetable = &self->timetable;
    uint32_t last = self->block.number, per_round = ARMS * timetable->pairs_per_round;

    if (last != NO_BLOCK) {
        if (now_ms >= timetable_block_start_ms(timetable, last + 1))
            add_block(self, choice);
        if (next != last + 1 || next % per_round == 0)
            end_round(self, last / per_round);
    }
    self->block = (struct block){ .number = next };
    if (next != NO_BLOCK)
        self->arm_expires_ms =
            monotonic_ms() + timetable_block_start_ms(timetable, next + 1) - now_ms + ARM_GRACE_MS;
}

static uint32_t block_at(const struct timetable *timetable, int64_t now_ms)
{
    int64_t number = (now_ms - timetable->start_ms) / timetable->block_ms;

    return now_ms >= timetable->start_ms && number < timetable_blocks(timetable) ? (uint32_t)number
                                                                                 : NO_BLOCK;
}

static void add_arm(const struct experiment *self, const struct choice *choice, struct rows *out)
{
    enum arm which = timetable_arm(&self->timetable, self->block.number);
    struct arm_row *arm = ROW_ADD(out, arm);

    arm->expires_ms = self->arm_expires_ms;
    arm->experiment = origin_of(choice->object);
    arm->block = self->block.number;
    arm->originals = which == ARM_BASELINE && !*choice->spec.profiles[which];
    TEXT_COPY(arm->workload, choice->spec.workload);
    TEXT_COPY(arm->profile, choice->spec.profiles[which]);
    ROW_ADD(out, meter_period)->period_ms = block_meter_period_ms(&self->timetable);
}

static void add_progress(const struct experiment *self, const struct choice *choice, bool has_ended,
                         struct rows *out)
{
    const struct timetable *timetable = &self->timetable;
    const struct options *options = self->worker->options;
    struct experiment_row *row = ROW_ADD(out, experiment);

    row->origin = origin_of(choice->object);
    row->end_s = timetable_end_s(timetable);
    row->pairs = timetable_blocks(timetable) / ARMS;
    for (uint32_t i = 0; i < timetable->rounds; i++)
        row->measured_pairs += self->measured.rounds[i].has_watts * timetable->pairs_per_round;
    if (!has_ended)
        return;

    AUTO_JSON json_t *reports =
        json_pack("{so}", options->node_name, measurements_encode(&self->measured, timetable));
    AUTO_JSON json_t *result =
        options->manifests ? experiment_result(&choice->spec, timetable, reports) : NULL;
    AUTO_FREE char *text =
        json_compact(result ? result : json_object_get(reports, options->node_name));
    if (result)
        TEXT_COPY(row->result, text);
    else
        TEXT_COPY(row->report, text);
}

/* Returns when to call again, by the wall clock. */
static int64_t take_part(struct experiment *self, const struct choice *choice, struct rows *out)
{
    const struct timetable *timetable = &self->timetable;
    int64_t now_ms = wall_clock_ms();

    if (!text_equal(timetable->run, choice->timetable.run))
        take_up(self, &choice->timetable);

    /* Stopping withdraws the arm, or --on-exit=keep could leave it in force. */
    uint32_t number = worker_stopping(self->worker) ? NO_BLOCK : block_at(timetable, now_ms);
    bool has_ended = now_ms >= timetable_block_start_ms(timetable, timetable_blocks(timetable));
    if (number != self->block.number)
        change_block(self, choice, number, now_ms);
    add_progress(self, choice, has_ended, out);
    if (number == NO_BLOCK)
        return now_ms < timetable->start_ms ? timetable->start_ms : NEVER_MS;

    add_arm(self, choice, out);
    return block_run(&self->block, choice, &self->worker->view, &self->counter, now_ms);
}

/* Returns when to call again. */
static int64_t step(struct experiment *self)
{
    struct worker *worker = self->worker;
    AUTO_ROWS struct rows out = { 0 };
    int64_t due_ms = NEVER_MS;

    /* Its state file starts it early, and would be erased if it were ended before `api` spoke. */
    if (!worker_has(worker, CHOICE_INPUTS)) {
        worker_demand(worker, FEATURE_EXPERIMENT);
        return NEVER_MS;
    }

    struct choice choice = experiment_choose(worker, self->starts, &out);
    if (choice.object)
        due_ms = take_part(self, &choice, &out);
    else
        self->timetable = (struct timetable){ 0 };
    worker_publish(worker, ARM, &out);
    worker_publish(worker, PROGRESS, &out);
    worker_demand(worker, !choice.object                   ? 0
                          : choice.spec.work.endpoint.port ? FEATURE_EXPERIMENT | FEATURE_NODE_PODS
                                                           : FEATURE_EXPERIMENT);
    return due_ms == NEVER_MS ? NEVER_MS
                              : monotonic_ms() + MIN(due_ms - wall_clock_ms(), CLOCK_CHECK_MS);
}

int experiment_main(struct worker *worker, struct error *err)
{
    AUTO_FREE struct experiment *self = xcalloc(1, sizeof *self);
    struct scraper *scraper = &self->counter.scraper;

    self->worker = worker;
    if (scraper_open(scraper, err) < 0)
        return -err->code;
    state_file_load(&self->state_file, worker);
    self->starts = json_object();
    json_object_update(self->starts, json_at(self->state_file.entries, "starts"));

    for (;;) {
        int64_t began_us = monotonic_us();

        worker_refresh(worker);
        scraper_run(scraper);
        int64_t due_ms = step(self);
        state_file_flush(&self->state_file, worker);
        worker_account(worker, began_us);
        worker_finish(worker);
        worker_wait(worker,
                    &(struct pollfd){ scraper->running ? scraper->epoll_fd : -1, POLLIN, 0 }, 1,
                    MIN(MIN(due_ms, scraper->due_ms), self->state_file.save_at_ms));
    }
}
