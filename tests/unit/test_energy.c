/* The energy model, on made-up intervals of one second. */
#include <stdlib.h>

#include "unit.h"
#include "workers/energy/energy.h"
#include "workers/hardware/meter.h"

enum { CPUS = 16, PODS = 5, TOP_KHZ = 4000000 };

static struct rows view, accounts;
static struct cpu_work cpus[CPUS];
static struct work work = { .length_s = 1, .cpu_count = CPUS, .cpus = cpus };

/* The even CPUs are package 0 and the odd ones package 1. CPUs 0-3 have a profile. */
static void boot(void)
{
    ROW_ADD(&view, machine)->max_khz = TOP_KHZ;
    for (uint32_t id = 0; id < 2; id++) {
        struct package_row *package = ROW_ADD(&view, package);
        package->id = ROW_ADD(&view, meter)->package = id;
        for (uint32_t cpu = id; cpu < CPUS; cpu += 2)
            cpus_add(&package->cpus, cpu);
    }
    struct pool_row *pool = ROW_ADD(&view, pool);
    cpus_parse("0-3", &pool->claim.cpus);
    TEXT_COPY(pool->claim.profile, "gold");
    TEXT_COPY(pool->claim.selected_by, "web");
    for (unsigned pod = 0; pod < PODS; pod++)
        ROW_ADD(&accounts, pod_energy);
    for (uint32_t cpu = 0; cpu < CPUS; cpu++)
        cpus[cpu].khz = TOP_KHZ;
    work_begin(&work, &view, PODS);
    attribute(&view, &work, &accounts);
}

static void run(uint32_t pod, uint32_t cpu, double seconds)
{
    work_add(&work, pod, cpu, seconds);
    cpus[cpu].busy_s += seconds;
}

static void end_interval(double first_joules, double second_joules)
{
    struct meter_row *meters = view.of[ROW_meter].items;

    for (size_t i = 0; i < 2; i++) {
        meters[i].total_uj += (uint64_t)(1e6 * (i ? second_joules : first_joules));
        meters[i].at_us += 1000000;
    }
    attribute(&view, &work, &accounts);
    work_begin(&work, &view, PODS);
    for (uint32_t cpu = 0; cpu < CPUS; cpu++)
        cpus[cpu].busy_s = 0;
}

static double pod_watts(size_t pod)
{
    return ROW_AT(&accounts, pod_energy, pod)->used.watts;
}

#define FIRST_PACKAGE ROW_FIRST(&accounts, package_energy)
#define assert_near(actual, expected) ck_assert_double_eq_tol(actual, expected, 1e-4)

TEST(a_counter_wraps_at_its_own_range)
{
    struct meter_row meter = { 0 };

    meter_advance(&meter, 900, 1000, 10);
    ck_assert_uint_eq(meter.total_uj, 0);
    meter_advance(&meter, 100, 1000, 20);
    ck_assert_uint_eq(meter.total_uj, 200);
    assert_near(meter.watts, 20);
    meter_advance(&meter, 50, 0, 30); /* the range could not be read */
    meter_advance(&meter, 60, 0, 40);
    ck_assert_uint_eq(meter.total_uj, 210);
}
END_TEST

TEST(a_counter_that_restarts_or_leaps_books_nothing_and_then_counts_again)
{
    const uint64_t joule = 1000000, range_uj = 262143 * joule;
    struct meter_row meter = { 0 };

    meter_advance(&meter, 5000 * joule, range_uj, 1000000);
    meter_advance(&meter, 1 * joule, range_uj, 2000000);
    meter_advance(&meter, 90000 * joule, range_uj, 3000000);
    ck_assert_uint_eq(meter.total_uj, 0);
    meter_advance(&meter, 90100 * joule, range_uj, 4000000);
    ck_assert_uint_eq(meter.total_uj, 100 * joule);
}
END_TEST

TEST(energy_above_the_floor_is_split_by_time_and_frequency_within_a_package)
{
    boot();
    end_interval(40, 30);
    cpus[4].khz = TOP_KHZ / 2; /* which takes 27.5% of the power */
    run(0, 2, 1);
    run(1, 4, 1);
    run(2, 5, 1);
    cpus[6].busy_s = 0.225;
    end_interval(100, 35);

    assert_near(pod_watts(0), 40);
    assert_near(pod_watts(1), 11);
    assert_near(pod_watts(2), 5);
    assert_near(FIRST_PACKAGE->system.watts, 9);
    assert_near(FIRST_PACKAGE->idle.watts, 40);
    assert_near(accounts_pool(&accounts, BY_PROFILE, "gold")->used.watts, 40);
    assert_near(accounts_pool(&accounts, BY_PROFILE, "")->used.watts, 25);
    assert_near(accounts_pool(&accounts, BY_WORKLOAD, "web")->used.watts, 40);
}
END_TEST

static void run_at_load(uint32_t load, double idle_watts, unsigned intervals)
{
    while (intervals--) {
        for (uint32_t i = 0; i < load; i++)
            run(0, 2 * i, 1);
        end_interval(idle_watts + 12 * load, 1);
    }
}

TEST(the_floor_is_learned_without_ever_being_seen_and_holds_under_load)
{
    boot();
    run_at_load(2, 40, 3);
    ck_assert_double_gt(pod_watts(0), 0);
    run_at_load(6, 40, 1);
    assert_near(FIRST_PACKAGE->floor.watts, 40);
    run_at_load(8, 40, 1000);
    assert_near(FIRST_PACKAGE->idle.watts, 40);
    assert_near(pod_watts(0), 96);
}
END_TEST

TEST(a_quarter_more_load_turns_the_guess_into_a_measurement)
{
    boot();
    run_at_load(4, 40, 10);
    ck_assert(!FIRST_PACKAGE->floor.is_measured);
    run_at_load(5, 40, 1);
    ck_assert(FIRST_PACKAGE->floor.is_measured);
    assert_near(pod_watts(0), 60);
}
END_TEST

/* State file 1, as the `energy` worker stores it. */
TEST(a_stored_floor_is_in_force_from_the_first_sample)
{
    AUTO_JSON json_t *stored = parse(
        "{'0.0': {cpus: 8, watts: 40.0, measured: true, levels: [[24, 2.0, 64.0, 3], [99], x]}}");

    boot();
    floors_restore(stored, &view, &accounts);
    run_at_load(2, 40, 1);
    ck_assert(FIRST_PACKAGE->floor.is_measured);
    assert_near(pod_watts(0), 24);

    AUTO_JSON json_t *again = floors_encode(&accounts);
    struct idle_floor floor = FIRST_PACKAGE->floor;
    rows_clear(&accounts, ROWS(package_energy));
    floors_restore(again, &view, &accounts);
    ck_assert_mem_eq(&FIRST_PACKAGE->floor, &floor, sizeof floor);
}
END_TEST

TEST(the_floor_follows_a_change_in_idle_power)
{
    boot();
    run_at_load(0, 40, 10);
    run_at_load(0, 70, 150);
    assert_near(FIRST_PACKAGE->floor.watts, 70);

    /* It falls while the package is busy, which must not make the work free. */
    run_at_load(1, 30, 1);
    ck_assert_double_lt(FIRST_PACKAGE->floor.watts, 42);
    ck_assert_double_gt(pod_watts(0), 0);
}
END_TEST

TEST_CASES(an_interval_that_was_sampled_only_in_part_does_not_raise_the_floor, 3)
{
    boot();
    run_at_load(2, 40, 1);
    run_at_load(6, 40, 1);

    /* The worker started late in it, and the package was as busy as before. */
    work.length_s = (const double[]){ 0.001, 0.1, 0.6 }[_i];
    for (uint32_t i = 0; _i > 0 && i < 6; i++)
        run(0, 2 * i, work.length_s);
    end_interval(40 + 12 * 6, 1);
    assert_near(FIRST_PACKAGE->floor.watts, 40);
    assert_near(FIRST_PACKAGE->idle.watts, 40);
}
END_TEST

TEST(energy_from_before_the_first_sample_is_counted_without_watts)
{
    boot();
    rows_clear(&accounts, ROWS(package_energy));
    work.length_s = 0;
    end_interval(100, 100);
    ck_assert_uint_eq(FIRST_PACKAGE->system.total_uj, 100000000);
    assert_near(FIRST_PACKAGE->system.watts, 0);
}
END_TEST

static void add_unplaced_time(struct buffer *all, uint32_t pod, const char *list, double seconds)
{
    struct unplaced_time unplaced = { .pod = pod, .seconds = seconds };

    ck_assert_int_eq(cpus_parse(list, &unplaced.cpus), 0);
    unplaced.cpu_count = cpus_count(&unplaced.cpus);
    buffer_add(all, &unplaced, sizeof unplaced);
}

TEST(an_unpinned_pod_is_placed_where_a_pinned_one_left_room)
{
    AUTO_BUFFER struct buffer all = { 0 };

    boot();
    end_interval(40, 40);
    cpus[0].busy_s = 1;
    cpus[1].busy_s = 0.5;
    add_unplaced_time(&all, 1, "0-15", 0.5);
    add_unplaced_time(&all, 0, "0", 1);
    work_place(&work, (struct unplaced_time *)all.data, 2);
    end_interval(60, 47);
    assert_near(pod_watts(0), 20);
    assert_near(pod_watts(1), 7);
}
END_TEST

static void make_up_work(uint64_t *seed)
{
    static const char *const sets[] = { "0-15", "4-15", "2", "3,5" };
    AUTO_BUFFER struct buffer all = { 0 };
    uint32_t count = seeded_random(seed, 8);

    /* The pods' accounts need not agree with the machine's. */
    for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
        cpus[cpu].khz = seeded_random(seed, TOP_KHZ);
        cpus[cpu].busy_s = count % 3 ? seeded_random(seed, 1000) / 999.0 : 0;
    }
    for (uint32_t i = 0; i < count; i++)
        add_unplaced_time(&all, seeded_random(seed, PODS),
                          sets[seeded_random(seed, COUNT_OF(sets))],
                          (1 + seeded_random(seed, 3000)) / 1000.0);
    work_place(&work, (struct unplaced_time *)all.data, count);
    work.length_s = seeded_random(seed, 20) > 0;
}

TEST(the_accounts_add_up_to_the_meter_and_never_go_back)
{
    uint64_t seed = 8, before_uj[PODS] = { 0 };

    boot();
    for (unsigned round = 0; round < 2000; round++) {
        uint64_t pods_uj = 0, system_uj = 0, by_pod_uj = 0, by_profile_uj = 0;
        bool sound = true;

        make_up_work(&seed);
        double first_joules = round % 7 ? seeded_random(&seed, 300000007) / 1e6 : 0;
        end_interval(first_joules, seeded_random(&seed, 1000) / 1e6);
        ROW_EACH (&accounts, package_energy, package) {
            uint64_t meter_uj = ROW_AT(&view, meter, package->package)->total_uj;
            sound &= package->pods.total_uj <= meter_uj && package->system.total_uj <= meter_uj &&
                     package->pods.total_uj + package->system.total_uj + package->idle.total_uj ==
                         meter_uj;
            pods_uj += package->pods.total_uj;
            system_uj += package->system.total_uj;
        }
        for (size_t pod = 0; pod < PODS; pod++) {
            sound &= ROW_AT(&accounts, pod_energy, pod)->used.total_uj >= before_uj[pod];
            by_pod_uj += before_uj[pod] = ROW_AT(&accounts, pod_energy, pod)->used.total_uj;
        }
        ROW_EACH (&accounts, pool_energy, profile)
            by_profile_uj += profile->grouping == BY_PROFILE ? profile->used.total_uj : 0;
        if (!sound || by_pod_uj != pods_uj || by_profile_uj != pods_uj + system_uj)
            ck_abort_msg("round %u", round);
    }
    ck_assert_uint_gt(before_uj[0], 0);
}
END_TEST
