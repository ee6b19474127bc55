#include "wattle/base/fair_share.h"

enum {
    SMALLEST_RAISE = 2,
    SMALLEST_RAISE_PERCENT = 3,
    SPARE_RAISE_PERCENT = 15, /* for a claimant that has what it wants already */
};

/* In a shortage, `level` caps the wants. Otherwise it is added to them. */
static uint32_t share_at(const struct claimant *claimant, bool is_short, uint32_t level)
{
    uint64_t wanted = MAX(claimant->wanted, claimant->least);
    uint64_t share = is_short ? MIN(wanted, (uint64_t)level) : wanted + level;

    return MAX((uint32_t)MIN(share, (uint64_t)claimant->most), claimant->least);
}

static int64_t total_at(const struct claimant *claimants, size_t count, bool is_short,
                        uint32_t level)
{
    int64_t total = 0;

    for (size_t i = 0; i < count; i++)
        total += share_at(&claimants[i], is_short, level);
    return total;
}

void fair_share(int64_t total, struct claimant *claimants, size_t count)
{
    bool is_short = total_at(claimants, count, false, 0) > total;
    uint32_t low = 0, high = 0;

    for (size_t i = 0; i < count; i++)
        high = MAX(high, claimants[i].most);
    while (low < high) {
        uint32_t level = high - (high - low) / 2;
        if (total_at(claimants, count, is_short, level) <= total)
            low = level;
        else
            high = level - 1;
    }
    for (size_t i = 0; i < count; i++)
        claimants[i].share = share_at(&claimants[i], is_short, low);
}

uint32_t smallest_raise(uint32_t held)
{
    return MAX(held * SMALLEST_RAISE_PERCENT / 100, (uint32_t)SMALLEST_RAISE);
}

/* Two thirds of the way to where a raise would be due, but not so far that a want becomes unmet. */
uint32_t least_to_hold(const struct claimant *claimant)
{
    uint32_t share = claimant->share;
    uint32_t below_share = share - smallest_raise(share) * 2 / 3;
    uint32_t without_spare = MAX(claimant->wanted, share - share * SPARE_RAISE_PERCENT / 150);

    return MAX(share >= claimant->wanted ? without_spare : MIN(below_share, share),
               MIN(claimant->least, share));
}

bool is_worth_raising(const struct claimant *claimant, uint32_t held)
{
    uint32_t least_raised = held + smallest_raise(held);

    return held < claimant->least || (claimant->share >= least_raised &&
                                      (claimant->wanted >= least_raised ||
                                       claimant->share >= held + held * SPARE_RAISE_PERCENT / 100));
}
