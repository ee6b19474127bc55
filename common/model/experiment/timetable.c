/* When each block begins, and which arm it has. Nodes agree on that without any message. */
#include <inttypes.h>

#include "wattle/model/experiment.h"

struct timetable timetable_of(const struct experiment_spec *spec, const char *uid, int64_t start_s)
{
    AUTO_FREE char *identity = text_format("%s %" PRId64, uid, start_s);
    int64_t pairs = spec->duration_ms / (2 * spec->block_ms);
    int64_t pairs_per_round = MAX((pairs + MAX_ROUNDS - 1) / MAX_ROUNDS, 1);
    struct timetable timetable = {
        .start_ms = 1000 * start_s,
        .block_ms = spec->block_ms,
        .washout_ms = spec->washout_ms,
        .pairs_per_round = (uint32_t)pairs_per_round,
        .rounds = (uint32_t)(pairs / pairs_per_round),
    };

    TEXT_PRINT(timetable.run, "%016" PRIx64, text_hash(identity));
    return timetable;
}

int64_t timetable_block_start_ms(const struct timetable *timetable, uint32_t block)
{
    return timetable->start_ms + block * timetable->block_ms;
}

uint32_t timetable_blocks(const struct timetable *timetable)
{
    return ARMS * timetable->pairs_per_round * timetable->rounds;
}

int64_t timetable_end_s(const struct timetable *timetable)
{
    return (timetable_block_start_ms(timetable, timetable_blocks(timetable)) + 999) / 1000;
}

/* The hash must never change: agents of different releases have to agree on it. */
enum arm timetable_arm(const struct timetable *timetable, uint32_t block)
{
    char pair[sizeof timetable->run + 16];

    TEXT_PRINT(pair, "%s %u", timetable->run, block / ARMS);
    return (enum arm)((text_hash(pair) % ARMS + block) % ARMS);
}
