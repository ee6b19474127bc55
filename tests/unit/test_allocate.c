/* Who gets what of a budget. test_budget_faults.c has the promise under faults. */
#include "unit.h"
#include "wattle/base/fair_share.h"
#include "workers/budget/allocate.h"

enum { PERIOD_MS = 1000 };

struct rack {
    struct terms terms;
    struct budget_member members[3];
    bool is_dead[3];
    struct pace pace;
    struct tally tally;
    int64_t now_ms;
};

static struct rack rack_of(uint32_t watts, uint32_t first, uint32_t second, uint32_t third)
{
    struct rack rack = { .terms = { watts, 0, PERIOD_MS }, .now_ms = 1000000 };
    const uint32_t wanted_watts[] = { first, second, third };

    for (size_t i = 0; i < 3; i++)
        rack.members[i].report = (struct share_report){
            .wanted_watts = wanted_watts[i], .min_watts = 30, .max_watts = 300, .rated_watts = 300
        };
    return rack;
}

static void run(struct rack *rack, unsigned rounds)
{
    for (unsigned round = 0; round < rounds; round++, rack->now_ms += PERIOD_MS) {
        rack->tally = allocate(&rack->terms, rack->members, 3, &rack->pace, rack->now_ms);
        for (size_t i = 0; i < 3; i++)
            if (!rack->is_dead[i] && rack->members[i].entry.granted_watts)
                rack->members[i].report.confirmed_ms = rack->members[i].entry.issued_ms;
    }
}

static uint32_t granted(const struct rack *rack, size_t member)
{
    return rack->members[member].entry.granted_watts;
}

TEST(a_shortage_is_shared_max_min_and_a_surplus_evenly)
{
    struct claimant claimants[] = { { 10, 20, 100, 0 }, { 10, 90, 100, 0 }, { 50, 70, 75, 0 } };
    static const uint32_t cases[][4] = {
        { 30, 10, 10, 50 },
        { 140, 20, 60, 60 },
        { 195, 25, 95, 75 },
        { 999, 100, 100, 75 },
    };

    for (size_t row = 0; row < 4; row++) {
        fair_share(cases[row][0], claimants, 3);
        for (size_t i = 0; i < 3; i++)
            ck_assert_uint_eq(claimants[i].share, cases[row][i + 1]);
    }
}
END_TEST

TEST(a_steady_load_changes_no_grant)
{
    struct rack rack = rack_of(400, 50, 150, 250);

    run(&rack, 10);
    struct rack before = rack;
    run(&rack, 100);
    for (size_t i = 0; i < 3; i++)
        ck_assert_int_eq(rack.members[i].entry.issued_ms, before.members[i].entry.issued_ms);
    ck_assert(granted(&rack, 0) == 50 && granted(&rack, 1) == 150 && granted(&rack, 2) == 200);
}
END_TEST

TEST_CASES(a_rise_on_one_node_of_many_lowers_only_a_few, 2)
{
    struct budget_member members[40] = { 0 };
    struct terms terms = { (_i ? 210 : 200) * COUNT_OF(members), 0, PERIOD_MS };
    struct pace pace = { 0 };
    const int64_t rise_ms = 100 * PERIOD_MS;
    size_t changed = 0;

    for (int64_t now_ms = PERIOD_MS; now_ms < 2 * rise_ms; now_ms += PERIOD_MS) {
        for (size_t i = 0; i < COUNT_OF(members); i++)
            members[i].report = (struct share_report){
                .confirmed_ms = members[i].entry.granted_watts ? members[i].entry.issued_ms : 0,
                .wanted_watts = i > 0              ? 202
                                : now_ms < rise_ms ? 150
                                                   : 180,
                .min_watts = 100,
                .max_watts = 400,
                .rated_watts = 400,
            };
        allocate(&terms, members, COUNT_OF(members), &pace, now_ms);
    }
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        changed += members[i].entry.issued_ms >= rise_ms;
        ck_assert_int_lt(members[i].entry.issued_ms, rise_ms + 5 * PERIOD_MS);
        ck_assert_uint_ge(members[i].entry.granted_watts, i > 0 ? 196 : 180);
    }
    ck_assert_uint_le(changed, 10);
}
END_TEST

TEST(a_liar_gets_no_more_than_a_hungry_node)
{
    struct rack rack = rack_of(400, 60, 300, 300);

    run(&rack, 1);
    rack.members[2].report.wanted_watts = rack.members[2].report.min_watts = MAX_NODE_WATTS;
    rack.members[2].report.max_watts = rack.members[2].report.rated_watts = MAX_NODE_WATTS;
    run(&rack, 30);
    ck_assert(granted(&rack, 0) == 60 && granted(&rack, 1) == 170 && granted(&rack, 2) == 170);
}
END_TEST

TEST(a_silent_node_keeps_its_watts_until_it_is_released)
{
    struct rack rack = rack_of(450, 150, 150, 150);

    run(&rack, 3);
    rack.is_dead[2] = true;
    rack.members[0].report.wanted_watts = rack.members[1].report.wanted_watts = 300;
    rack.members[2].report.wanted_watts = 30;
    run(&rack, 30);
    ck_assert_int_eq(rack.members[2].standing, STANDING_SILENT);
    ck_assert_uint_eq(granted(&rack, 0) + granted(&rack, 1), 300);

    rack.members[2].is_released = true;
    run(&rack, 30);
    ck_assert_uint_ge(granted(&rack, 0) + granted(&rack, 1), 440);
}
END_TEST

TEST(a_node_that_cannot_be_limited_is_charged_its_rating)
{
    struct rack rack = rack_of(500, 300, 300, 10);

    rack.members[2].report.error = "locked";
    run(&rack, 10);
    ck_assert(granted(&rack, 0) == 100 && granted(&rack, 1) == 100);
    ck_assert_int_eq(rack.tally.charged_watts, 500);
}
END_TEST

TEST(below_the_floors_the_floors_apply)
{
    struct rack rack = rack_of(100, 300, 300, 300);

    rack.terms.node_min_watts = 60;
    run(&rack, 10);
    ck_assert(granted(&rack, 0) == 60 && granted(&rack, 1) == 60 && granted(&rack, 2) == 60);
    ck_assert_int_eq(rack.tally.least_watts, 180);
}
END_TEST
