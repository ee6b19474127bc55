/* A block counts only if its arm was in force early enough, and then throughout. */
#include "experiment.h"

enum {
    READINGS = 10,    /* of the meters, in the part of a block that is measured */
    SWITCH_SHARE = 4, /* the arm may take this part of a block to come into force */
    LONGEST_SWITCH_MS = 5000,
    LONGEST_SCRAPE_MS = 2000,
};

static int64_t measured_ms(const struct timetable *timetable)
{
    return timetable->block_ms - timetable->washout_ms;
}

uint32_t block_meter_period_ms(const struct timetable *timetable)
{
    return (uint32_t)MIN(measured_ms(timetable) / READINGS, UINT32_MAX);
}

static bool is_in_force(const struct block *block, const struct rows *view)
{
    const struct followed_arm_row *arm = ROW_FIRST(view, followed_arm);
    const struct outcome_row *outcome = ROW_FIRST(view, outcome);

    return arm && arm->block == block->number && outcome && outcome->phase == PHASE_APPLIED &&
           outcome->failed_controls == 0;
}

/* False unless every package's meter works. */
static bool read_energy(const struct rows *view, struct energy_reading *out)
{
    *out = (struct energy_reading){ .at_us = INT64_MAX };
    ROW_EACH (view, meter, meter) {
        if (meter->dram)
            continue;
        if (!meter->live)
            return false;
        out->total_uj += meter->total_uj;
        out->at_us = MIN(out->at_us, meter->at_us);
    }
    return out->at_us != INT64_MAX;
}

static void note_energy(struct block *block, const struct rows *view)
{
    struct energy_reading reading;

    if (!read_energy(view, &reading)) {
        block->step = BLOCK_VOID;
    } else if (reading.at_us >= block->measured_from_us) {
        block->last = reading;
        if (block->first.at_us == 0)
            block->first = reading;
    }
}

int64_t block_run(struct block *block, const struct choice *choice, const struct rows *view,
                  struct request_counter *counter, int64_t now_ms)
{
    const struct timetable *timetable = &choice->timetable;
    int64_t start_ms = timetable_block_start_ms(timetable, block->number);
    int64_t end_ms = start_ms + timetable->block_ms;
    int64_t switched_by_ms =
        start_ms +
        MAX(timetable->washout_ms / 2, MIN(timetable->block_ms / SWITCH_SHARE, LONGEST_SWITCH_MS));
    int64_t scrape_ms = MIN(measured_ms(timetable) / READINGS, LONGEST_SCRAPE_MS);
    bool counts_work = choice->spec.work.endpoint.port != 0;

    if (block->step == BLOCK_SWITCHING && now_ms > switched_by_ms)
        block->step = BLOCK_VOID;
    if (block->step == BLOCK_SWITCHING && is_in_force(block, view))
        block->step = BLOCK_WASHING_OUT;
    if (block->step != BLOCK_SWITCHING && !is_in_force(block, view))
        block->step = BLOCK_VOID;

    if (block->step == BLOCK_WASHING_OUT && now_ms >= start_ms + timetable->washout_ms) {
        block->step = BLOCK_MEASURING;
        block->measured_from_us = monotonic_us();
        if (counts_work)
            requests_begin(counter, choice, view, measured_ms(timetable));
    }
    if (block->step == BLOCK_MEASURING || block->step == BLOCK_CLOSING)
        note_energy(block, view);
    if (block->step == BLOCK_MEASURING && now_ms >= end_ms - scrape_ms) {
        block->step = BLOCK_CLOSING;
        if (counts_work)
            requests_end(counter, choice, view, scrape_ms);
    }
    return block->step == BLOCK_WASHING_OUT ? start_ms + timetable->washout_ms
           : block->step == BLOCK_MEASURING ? end_ms - scrape_ms
                                            : end_ms;
}

bool block_watts(const struct block *block, const struct timetable *timetable, double *out)
{
    int64_t span_us = block->last.at_us - block->first.at_us;

    if (block->step != BLOCK_CLOSING || span_us < 1000 * measured_ms(timetable) / 4 ||
        block->last.total_uj < block->first.total_uj)
        return false;
    *out = (double)(block->last.total_uj - block->first.total_uj) / (double)span_us;
    return true;
}
