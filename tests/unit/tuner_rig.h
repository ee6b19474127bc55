/* A tuner on the stand-in kernel, with a clock that the tests turn. */
#pragma once

#include "kernel.h"
#include "workers/hardware/tuner.h"

#define SLOW PROFILE("slow", "min: 1200, max: 1500, epp: power") SHARED("slow", "")
#define FAST PROFILE("fast", "min: 3000, max: 3500") SHARED("fast", "")
#define FLAT_OUT PROFILE("flat-out", "governor: performance") SHARED("flat-out", "")
#define NO_TURBO OBJECT("PowerConfig", "config", "clusterStrategy: {turbo: false}")
#define JOURNAL "run/hardware/journal.jsonl"

enum { READ_BACK_MS = 9000 };

static struct options options;
static struct tuner tuner;
static struct rows rows;
static struct plan plan;
static int64_t now_ms = 1000000;

static inline void start(void)
{
    struct error err;
    ck_assert_msg(tuner_open(&tuner, &options, NULL, &err) == 0, "%s", err.text);
}

static inline void boot(enum driver driver)
{
    kernel.driver = driver;
    options = kernel_boot();
    start();
}

static inline void restart(void)
{
    tuner_close(&tuner);
    start();
}

/* Lets time pass as the hardware worker would, with a read-back at the end of each period. */
static inline void run_for(int64_t duration_ms)
{
    int64_t end_ms = now_ms + duration_ms, read_back_ms = now_ms + READ_BACK_MS;

    for (int64_t due_ms; (due_ms = tuner_due_ms(&tuner)) <= end_ms || read_back_ms <= end_ms;) {
        now_ms = MIN(due_ms, read_back_ms);
        bool read_back = now_ms == read_back_ms;
        if (!tuner_rediscover(&tuner, read_back) && read_back)
            read_back = !tuner_no_drift(&tuner);
        tuner_apply(&tuner, &plan, read_back, now_ms);
        read_back_ms += now_ms == read_back_ms ? READ_BACK_MS : 0;
    }
    now_ms = end_ms;
}

static inline void apply(const char *yaml)
{
    rows_clear(&rows, MACHINE_ROWS);
    rows_append(&rows, &tuner.machine, MACHINE_ROWS);
    plan_manifests(yaml, &rows, 0, &plan);
    buffer_clear(&kernel.log);
    kernel.writes = 0;
    tuner_apply(&tuner, &plan, false, now_ms);
    run_for(1000);
}

static inline const char *problems(void)
{
    static struct buffer text;
    AUTO_ROWS struct rows report = { 0 };

    buffer_clear(&text);
    tuner_report(&tuner, &plan, &report);
    ROW_EACH (&report, problem, problem)
        buffer_join(&text, "\n", problem->message);
    return buffer_text(&text);
}

static inline void assert_as_booted(void)
{
    for (unsigned i = 0; i < KERNEL_CPUS; i++) {
        ck_assert_uint_eq(kernel.policies[i].min_request_khz, 0);
        ck_assert_uint_eq(kernel.policies[i].max_request_khz, INT32_MAX);
        ck_assert_str_eq(kernel.policies[i].epp, "balance_performance");
        ck_assert(!kernel.policies[i].performance);
    }
    ck_assert_uint_eq(tuner.count, 0);
}
