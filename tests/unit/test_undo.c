/* The journal of originals, and that any run of plans can be undone. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tuner_rig.h"

TEST(nothing_is_written_without_an_undo)
{
    AUTO_FREE char *draft = text_format("%s/run/hardware/draft", scratch());

    boot(INTEL_PSTATE);
    ck_assert_int_eq(mkdir(draft, 0755), 0);
    apply(SLOW);
    ck_assert_uint_eq(kernel.writes, 0);
    assert_contains(problems(), "originals cannot be saved");

    ck_assert_int_eq(rmdir(draft), 0);
    run_for(2000);
    ck_assert_str_eq(get(POLICY_FILE(0, "scaling_max_freq")), "1500000");
}
END_TEST

TEST(a_journal_damaged_from_outside_is_written_again)
{
    boot(INTEL_PSTATE);
    apply(SLOW);
    put(JOURNAL, "{\"vers");
    run_for(READ_BACK_MS);
    restart();
    apply("");
    assert_as_booted();
}
END_TEST

TEST(a_workers_last_report_replaces_a_lost_journal)
{
    AUTO_ROWS struct rows report = { 0 };
    struct error err;

    boot(INTEL_PSTATE);
    apply(SLOW);
    tuner_report(&tuner, &plan, &report);
    tuner_close(&tuner);
    put(JOURNAL, "%s", "");
    ck_assert_int_eq(tuner_open(&tuner, &options, &report, &err), 0);
    apply(SLOW);
    run_for(READ_BACK_MS);
    restart();
    apply("");
    assert_as_booted();
}
END_TEST

TEST(our_own_values_do_not_replace_originals_that_are_lost)
{
    boot(INTEL_PSTATE);
    apply(SLOW);
    put(JOURNAL, "{\"vers");
    restart();
    apply(SLOW);
    ck_assert_uint_eq(kernel.writes, 0);
    apply("");
    assert_as_booted();
}
END_TEST

/* Every later release must read this. */
#define FORMAT_1                                                                \
    "{\"version\":%d,\"bootId\":\"%s\"}\n"                                      \
    "{\"control\":\"max\",\"unit\":1,\"index\":0,\"original\":\"2000000\"}\n"   \
    "{\"control\":\"idleDisable\",\"unit\":2,\"index\":2,\"original\":\"1\"}\n" \
    "{\"control\":\"max\",\"unit\":1,\"index\":0,\"original\":\"3300000\"}\n"   \
    "{\"control\":\"epp\",\"unit\":0,\"ind"

TEST(journal_format_1_is_read_up_to_a_torn_line)
{
    boot(INTEL_PSTATE);
    put(JOURNAL, FORMAT_1, 1, "first-boot");
    restart();
    apply("");
    ck_assert_uint_eq(kernel.policies[1].max_request_khz, 3300000);
    ck_assert_str_eq(get(CPU_FILE("cpu2/cpuidle/state2/disable")), "1");
    ck_assert_uint_eq(kernel.writes, 2);
}
END_TEST

TEST(a_record_of_an_unknown_control_outlives_rewrites_of_the_journal)
{
    static const char record[] = "{\"control\":\"warp\",\"unit\":1,\"original\":[\"9\"]}\n";
    AUTO_FREE char *path = text_format("%s/" JOURNAL, scratch());
    AUTO_BUFFER struct buffer text = { 0 };

    boot(INTEL_PSTATE);
    put(JOURNAL, "{\"version\":1,\"bootId\":\"first-boot\"}\n%s", record);
    restart();
    apply(SLOW);
    apply("");
    run_for(READ_BACK_MS);
    assert_as_booted();

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ck_assert_int_eq(buffer_read(&text, fd, MAX_DOCUMENT_BYTES), 0);
    assert_contains(buffer_text(&text), record);
}
END_TEST

TEST(a_journal_of_another_boot_is_ignored_and_a_later_format_refused)
{
    struct error err;

    boot(INTEL_PSTATE);
    put(JOURNAL, FORMAT_1, 1, "an-earlier-boot");
    restart();
    ck_assert_uint_eq(tuner.count, 0);

    put(JOURNAL, FORMAT_1, 2, "first-boot");
    tuner_close(&tuner);
    ck_assert_int_eq(tuner_open(&tuner, &options, NULL, &err), -EPROTO);
    assert_contains(err.text, "later release");
}
END_TEST

TEST(another_managers_leftovers_need_not_be_the_originals)
{
    boot(INTEL_PSTATE);
    for (unsigned i = 0; i < KERNEL_CPUS; i++)
        kernel.policies[i] = (struct kernel_policy){ 1200000, 1500000, false, "power", 0 };
    kernel_show();
    options.originals = "defaults";
    restart();
    apply(SLOW);
    ck_assert_uint_eq(kernel.writes, 0);
    apply("");
    assert_as_booted();

    /* Once a boot. */
    kernel.policies[0].max_request_khz = 2000000;
    kernel_show();
    restart();
    apply("");
    ck_assert_uint_eq(kernel.writes, 0);
}
END_TEST

TEST_CASES(any_run_of_plans_and_restarts_can_be_undone, 6)
{
    static const char *const policies[] = { SLOW,     FAST,          FLAT_OUT,
                                            NO_TURBO, NO_TURBO SLOW, NO_TURBO FLAT_OUT,
                                            "" };
    uint64_t seed = (uint64_t)_i;

    boot((enum driver)(_i % 3));
    kernel.policies[2].max_request_khz = 2500000;
    kernel_show();
    for (unsigned step = 0; step < 12; step++) {
        if (seeded_random(&seed, 3) == 0)
            restart();
        apply(policies[seeded_random(&seed, COUNT_OF(policies))]);
        ck_assert_uint_eq(tuner_unfinished(&tuner), 0);
    }
    apply("");

    ck_assert(!kernel.turbo_off);
    ck_assert_uint_eq(tuner.count, 0);
    for (unsigned i = 0; i < KERNEL_CPUS; i++) {
        ck_assert_uint_eq(MIN(kernel.policies[i].max_request_khz, TURBO_KHZ),
                          i == 2 ? 2500000 : TURBO_KHZ);
        ck_assert_uint_eq(kernel.policies[i].min_request_khz, 0);
        ck_assert_str_eq(kernel.policies[i].epp, "balance_performance");
    }
}
END_TEST
