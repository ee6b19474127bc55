/* The tuner against drivers that refuse and have side effects. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tuner_rig.h"

TEST(limits_never_cross_and_are_released)
{
    kernel.refuses_crossing = true;
    boot(INTEL_PSTATE);
    apply(SLOW);
    ck_assert_str_eq(
        kernel.log.data,
        "energy_performance_preference=power scaling_min_freq=1200000 scaling_max_freq=1500000 ");
    apply(FAST);
    assert_contains(kernel.log.data, "scaling_max_freq=3500000 scaling_min_freq=3000000 ");
    apply(SLOW);
    apply("");
    ck_assert_uint_eq(kernel.refusals, 0);
    assert_as_booted();
}
END_TEST

TEST(nothing_is_written_at_rest_or_after_a_restart)
{
    boot(INTEL_PSTATE);
    apply(SLOW);
    restart();
    apply(SLOW);
    run_for(3600000);
    ck_assert_uint_eq(kernel.writes, 0);
    restart();
    apply("");
    assert_as_booted();
}
END_TEST

TEST(a_file_that_was_replaced_is_not_read_through_its_old_descriptor)
{
    AUTO_FREE char *path = text_format("%s/" POLICY_FILE(0, "scaling_max_freq"), scratch());

    boot(INTEL_PSTATE);
    apply(SLOW);
    run_for(INT64_C(2) * READ_BACK_MS);
    ck_assert_uint_eq(tuner.host.open_controls->count,
                      4 * (size_t)KERNEL_CPUS); /* all but ratedMax */

    ck_assert_int_eq(unlink(path), 0);
    kernel.policies[0].max_request_khz = 3000000;
    kernel_show();
    run_for(READ_BACK_MS);
    ck_assert_uint_eq(kernel.policies[0].max_request_khz, 1500000);

    apply("");
    run_for(INT64_C(2) * READ_BACK_MS);
    ck_assert_uint_eq(tuner.host.open_controls->count, 0);
}
END_TEST

TEST(a_shorter_value_leaves_no_tail_in_an_ordinary_file)
{
    AUTO_FREE char *path = text_format("%s/" CPU_FILE("cpu0/cpuidle/state0/name"), scratch());
    struct stat file;

    boot(INTEL_PSTATE);
    ck_assert_int_eq(sysfs_write(tuner.host.cpu_fd, "cpu0/cpuidle/state0/name", "C"), 0);
    ck_assert_int_eq(stat(path, &file), 0);
    ck_assert_int_eq(file.st_size, strlen("C\n"));
}
END_TEST

TEST_CASES(the_performance_governor_gives_the_epp_back, 2)
{
    boot(_i ? AMD_PSTATE_EPP : INTEL_PSTATE);
    apply(FLAT_OUT);
    run_for(600000);
    ck_assert_uint_eq(kernel.refusals, 0);
    ck_assert_str_eq(problems(), "");

    apply(SLOW);
    assert_contains(kernel.log.data,
                    "scaling_governor=powersave energy_performance_preference=power ");
    apply(FLAT_OUT);
    restart();
    apply("");
    assert_as_booted();
}
END_TEST

TEST(an_epp_under_the_performance_governor_is_not_even_tried)
{
    boot(INTEL_PSTATE);
    apply(PROFILE("odd", "governor: performance, epp: power, max: 3000") SHARED("odd", ""));
    ck_assert_ptr_null(plan_find(&plan, (struct control_id){ CONTROL_EPP, 0, 0 }));
    assert_contains(ROW_FIRST(&rows, problem)->message, "performance governor");
    ck_assert_uint_eq(tuner_unfinished(&tuner), 0);
    ck_assert_str_eq(get(POLICY_FILE(0, "scaling_max_freq")), "3000000");
}
END_TEST

TEST_CASES(turbo_does_not_shrink_the_range_that_profiles_must_fit, 3)
{
    boot((enum driver)_i);
    apply(NO_TURBO FAST);
    ck_assert(kernel.turbo_off);
    ck_assert_uint_eq(kernel.policies[1].max_request_khz, 3500000);

    restart();
    ck_assert_uint_eq(ROW_FIRST(&tuner.machine, machine)->max_khz, TURBO_KHZ);
    apply(FAST);
    ck_assert(!kernel.turbo_off);
    ck_assert_str_eq(get(POLICY_FILE(1, "scaling_max_freq")), "3500000");
    apply("");
    assert_as_booted();
}
END_TEST

TEST_CASES(nor_does_another_tool_that_turns_turbo_off_before_a_restart, 3)
{
    boot((enum driver)_i);
    apply(FAST);
    kernel.turbo_off = true;
    kernel_show();

    restart();
    ck_assert_uint_eq(ROW_FIRST(&tuner.machine, machine)->max_khz, TURBO_KHZ);
    apply(FAST);
    ck_assert_uint_eq(kernel.policies[1].max_request_khz, 3500000);
}
END_TEST

TEST(boost_does_not_wipe_an_administrators_cap)
{
    boot(CPPC);
    kernel.policies[2].max_request_khz = 2000000;
    kernel_show();
    apply(NO_TURBO);
    ck_assert_uint_eq(kernel.policies[2].max_request_khz, 2000000);
    apply("");
    ck_assert_uint_eq(kernel.policies[2].max_request_khz, 2000000);
    ck_assert_str_eq(get(POLICY_FILE(1, "scaling_max_freq")), "4000000");
}
END_TEST

TEST(a_thermal_cap_is_reported_and_does_not_become_permanent)
{
    kernel.thermal_cap_khz = 2000000;
    boot(INTEL_PSTATE);
    kernel.policies[1].max_request_khz = 2000000;
    kernel_show();
    apply(FAST);
    assert_contains(problems(), "CPU 0: the kernel holds max frequency at 2000 MHz, not 3500 MHz");

    kernel.writes = 0;
    run_for(300000);
    ck_assert_uint_eq(kernel.writes, 0);

    restart();
    apply("");
    ck_assert_uint_eq(kernel.policies[0].max_request_khz, INT32_MAX);
    ck_assert_uint_eq(kernel.policies[1].max_request_khz, 2000000);
}
END_TEST

TEST(a_cap_that_matched_the_plan_is_not_taken_for_the_original)
{
    kernel.thermal_cap_khz = 1500000;
    boot(INTEL_PSTATE);
    apply(SLOW);
    kernel.thermal_cap_khz = 0;
    kernel_show();
    run_for(READ_BACK_MS);
    ck_assert_str_eq(get(POLICY_FILE(0, "scaling_max_freq")), "1500000");
    apply("");
    assert_as_booted();
}
END_TEST

TEST(a_wandering_cap_causes_few_writes)
{
    boot(INTEL_PSTATE);
    apply(PROFILE("fast", "max: 3500") SHARED("fast", ""));
    kernel.writes = 0;
    for (unsigned period = 0; period < 100; period++) {
        kernel.thermal_cap_khz = 2000000 + period % 7 * 100000;
        kernel_show();
        run_for(READ_BACK_MS + 500);
    }
    ck_assert_uint_le(kernel.writes, 15);
    assert_contains(problems(), "the kernel holds");
}
END_TEST

TEST(another_daemon_is_named_and_answered_ever_less_often)
{
    boot(INTEL_PSTATE);
    apply(SLOW);
    for (unsigned period = 0; period < 100; period++) {
        TEXT_COPY(kernel.policies[3].epp, "performance");
        kernel_show();
        run_for(READ_BACK_MS + 500);
    }
    assert_contains(problems(), "CPU 3: something else");
    ck_assert_uint_ge(tuner.counters.repairs, 5);
    ck_assert_uint_le(tuner.counters.repairs, 15);

    run_for(1000000);
    ck_assert_str_eq(kernel.policies[3].epp, "power");
    ck_assert_str_eq(problems(), "");
}
END_TEST

TEST(another_daemon_that_looked_like_a_cap_does_not_win_for_ever)
{
    kernel.thermal_cap_khz = 1200000;
    boot(INTEL_PSTATE);
    apply(SLOW);
    kernel.writes = 0;
    run_for(86400000 / 8);
    ck_assert_uint_le(kernel.writes, 4);

    kernel.thermal_cap_khz = 0;
    kernel.policies[0].max_request_khz = 1200000;
    kernel_show();
    run_for(86400000 / 8);
    ck_assert_str_eq(get(POLICY_FILE(0, "scaling_max_freq")), "1500000");
}
END_TEST

TEST(a_refused_write_is_reported_and_tried_again)
{
    boot(INTEL_PSTATE);
    kernel.failure = EBUSY;
    apply(SLOW);
    assert_contains(problems(),
                    "CPU 0-3: cannot set max frequency to 1500 MHz: Device or resource busy");
    kernel.failure = 0;
    run_for(5000);
    ck_assert_str_eq(get(POLICY_FILE(3, "scaling_max_freq")), "1500000");
    ck_assert_str_eq(problems(), "");
}
END_TEST

TEST(a_turbo_that_cannot_be_switched_on_is_only_a_warning)
{
    AUTO_ROWS struct rows report = { 0 };

    kernel.turbo_off = true;
    boot(CPPC);
    kernel.failure = EINVAL;
    apply(OBJECT("PowerConfig", "config", "clusterStrategy: {turbo: true}"));
    assert_contains(problems(),
                    "cannot set turbo to on: Invalid argument (these CPUs have no boost");
    tuner_report(&tuner, &plan, &report);
    ck_assert_uint_eq(ROW_FIRST(&report, outcome)->failed_controls, 0);
    ROW_EACH (&report, problem, problem)
        ck_assert_int_eq(problem->severity, SEVERITY_WARNING);
}
END_TEST

TEST(a_number_that_reads_back_as_a_name_is_in_force_until_the_name_changes)
{
    boot(INTEL_PSTATE);
    apply(PROFILE("even", "epp: 128") SHARED("even", ""));
    run_for(INT64_C(5) * READ_BACK_MS);
    ck_assert_str_eq(kernel.log.data, "energy_performance_preference=128 ");
    ck_assert_str_eq(problems(), "");

    TEXT_COPY(kernel.policies[0].epp, "power");
    kernel_show();
    run_for(READ_BACK_MS);
    ck_assert_str_eq(kernel.policies[0].epp, "balance_performance");
}
END_TEST

TEST(without_a_min_the_driver_keeps_its_own_floor)
{
    kernel.default_floor_khz = 1800000;
    boot(AMD_PSTATE_EPP);
    apply(SLOW);
    ck_assert_str_eq(get(POLICY_FILE(0, "scaling_min_freq")), "1200000");
    apply(PROFILE("capped", "max: 3000") SHARED("capped", ""));
    run_for(INT64_C(2) * READ_BACK_MS);
    ck_assert_str_eq(get(POLICY_FILE(0, "scaling_min_freq")), "1800000");
    ck_assert_str_eq(problems(), "");

    kernel.policies[0].min_request_khz = 2500000;
    kernel_show();
    run_for(READ_BACK_MS);
    ck_assert_uint_eq(kernel.policies[0].min_request_khz, 0);
    apply("");
    assert_as_booted();
}
END_TEST

TEST(a_cpu_found_half_way_through_hotplug_is_looked_at_again)
{
    kernel.driver = INTEL_PSTATE;
    options = kernel_boot();
    put(POLICY_FILE(3, "cpuinfo_max_freq"), "%s", "");
    start();
    ck_assert_ptr_null(machine_cpufreq_policy(&tuner.machine, 3));
    ck_assert(!tuner_rediscover(&tuner, false)); /* or a control that stays unreadable would spin */
    kernel_show();
    ck_assert(tuner_rediscover(&tuner, true));
    ck_assert_ptr_nonnull(machine_cpufreq_policy(&tuner.machine, 3));
    ck_assert(!tuner_rediscover(&tuner, true));
}
END_TEST

/* A pod with profile `dpdk` holds CPU 0. */
static void apply_scaled(const char *yaml)
{
    struct grant_row *grant = ROW_ADD(&rows, grant);

    ROW_ADD(&rows, kubelet);
    rows_add_document(&rows, KIND_POD,
                      parse("{metadata: {name: app, uid: u}, spec: {containers: [{name: main, "
                            "resources: {requests: {cpu: '1', power.intel.com/dpdk: '1'}}}]}}"));
    *grant = (struct grant_row){ { { 1 } }, .pod_uid = "u", .container = "main" };
    apply(yaml);
    *ROW_ADD(&rows, range) = (struct range_row){ .cpus = grant->cpus, .source = RANGE_SCALER };
}

static const char *step_to(uint32_t mhz)
{
    ((struct range_row *)rows.of[ROW_range].items)->max_khz = mhz * 1000;
    plan_narrow(&rows, &rows, &plan);
    buffer_clear(&kernel.log);
    ck_assert(tuner_step(&tuner, &plan, now_ms));
    return buffer_text(&kernel.log);
}

TEST(the_scaler_s_steps_never_cross_the_limits_and_raise_no_alarm_under_a_cap)
{
    kernel.refuses_crossing = true;
    boot(INTEL_PSTATE);
    apply_scaled(PROFILE("dpdk", "min: 1200, max: 3500, cpuScalingPolicy: {}"));
    ck_assert_str_eq(step_to(2000), "scaling_min_freq=2000000 scaling_max_freq=2000000 ");
    ck_assert_str_eq(step_to(2400), "scaling_max_freq=2400000 scaling_min_freq=2400000 ");

    kernel.thermal_cap_khz = 1500000;
    for (uint32_t mhz = 1600; mhz < 3500; mhz += 100) {
        step_to(mhz);
        run_for(mhz);
        ck_assert_str_eq(problems(), "");
    }
    ck_assert_uint_eq(kernel.refusals, 0);
    kernel.thermal_cap_khz = 0;
    kernel_show();
    apply("");
    assert_as_booted();
}
END_TEST

#define BY_HAND PROFILE("by-hand", "governor: userspace") SHARED("by-hand", "")

TEST_CASES(under_userspace_a_step_is_one_write_and_the_speed_does_not_outlast_the_pod, 2)
{
    boot(CPPC);
    apply_scaled(PROFILE("dpdk", "max: 3500, governor: userspace, cpuScalingPolicy: {}"));
    ck_assert_uint_eq(kernel.policies[0].speed_khz, 3500000);
    ck_assert_str_eq(step_to(2345), "scaling_setspeed=2345000 ");
    run_for(60000);
    ck_assert_str_eq(problems(), "");
    ck_assert_uint_eq(tuner.counters.repairs, 0);

    rows_clear(&rows, OBJECTS(POD));
    apply(_i ? BY_HAND : "");
    ck_assert_uint_eq(kernel.policies[0].speed_khz, _i ? INT32_MAX : 0);
    apply("");
    ck_assert(tuner.count == 0 && kernel.refusals == 0);
}
END_TEST
