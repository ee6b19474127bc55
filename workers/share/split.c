#include "split.h"

#include <math.h>

#include "wattle/model/ledger.h"
#include "wattle/worker/power_window.h"

#define MARGIN 1.15 /* over the use, which leaves the room that shed pools need to recover */
#define NOTABLY_MORE 1.04
#define NOTABLY_LESS 0.92

void demand_add(struct demand *demand, double used_watts, double limit_watts, bool is_shedding)
{
    bool is_held_back = limit_watts > 0 && (is_shedding || used_watts >= PRESSED * limit_watts);
    double wanted_watts = is_held_back ? HUNGRY_GROWTH * limit_watts : MARGIN * used_watts;

    demand->used_watts = used_watts;
    demand->wanted_watts[demand->samples++ % DEMAND_SAMPLES] =
        (uint32_t)MIN(ceil(wanted_watts), MAX_NODE_WATTS);
}

uint32_t demand_watts(const struct demand *demand)
{
    uint32_t watts = 0;

    for (size_t i = 0; i < DEMAND_SAMPLES; i++)
        watts = MAX(watts, demand->wanted_watts[i]);
    return watts;
}

uint32_t demand_to_report(uint32_t wanted_watts, uint32_t reported_watts)
{
    return wanted_watts > NOTABLY_MORE * reported_watts + 1 ||
                   wanted_watts < NOTABLY_LESS * reported_watts - 1
               ? wanted_watts
               : reported_watts;
}

uint64_t split_bound_watts(const struct part *parts, size_t count)
{
    uint64_t watts = 0;

    for (size_t i = 0; i < count; i++)
        watts += MAX(parts[i].share_watts, parts[i].read_watts);
    return watts;
}

static bool needs_move(uint32_t granted_watts, const struct claimant *claimants,
                       const struct part *parts, size_t count)
{
    uint64_t shared_watts = 0;
    bool needed = false;

    for (size_t i = 0; i < count; i++) {
        shared_watts += parts[i].share_watts;
        needed |= is_worth_raising(&claimants[i], parts[i].share_watts);
    }
    return needed || shared_watts > granted_watts;
}

void split_step(uint32_t granted_watts, struct claimant *claimants, struct part *parts,
                size_t count)
{
    int64_t room_watts = granted_watts - (int64_t)split_bound_watts(parts, count);

    fair_share(granted_watts, claimants, count);
    bool may_lower = needs_move(granted_watts, claimants, parts, count);
    for (size_t i = 0; i < count; i++) {
        struct part *part = &parts[i];
        uint32_t fair_watts = claimants[i].share;

        if (part->share_watts == 0) { /* the first share raises nothing */
            part->share_watts = CLAMP(part->read_watts, claimants[i].least, fair_watts);
        } else if (fair_watts < part->share_watts) {
            part->share_watts = may_lower ? fair_watts : part->share_watts;
        } else if (room_watts > 0) {
            uint32_t raise_watts =
                (uint32_t)MIN((int64_t)fair_watts - part->share_watts, room_watts);
            if (raise_watts < smallest_raise(part->share_watts))
                continue;
            part->share_watts += raise_watts;
            room_watts -= raise_watts;
        }
    }
}
