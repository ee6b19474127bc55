#include "sizing.h"

#include "wattle/kube/quantity.h"
#include "wattle/model/pod.h"
#include "wattle/model/qos.h"

enum {
    LEAST_SHARE_CPUS = 4,
    MAX_RISE_CPUS = 10,
    MAX_FALL_CPUS = 2,
    HOLD_PERIODS = 6, /* after any change, before a fall */
    REPORT_PERIODS = 6,
    SATURATED_PERCENT = 95,
};

/* Of the smoothed figures, from one report to the next. */
static const struct reserve least_move = { 300, INT64_C(300) << 20 };
static const struct reserve greatest_move = { 4000, INT64_C(5) << 30 };

static int64_t whole_cpus(int64_t millicpus)
{
    return (millicpus + 999) / 1000;
}

static int64_t node_memory_bytes(const struct rows *rows, const char *path, int64_t otherwise)
{
    const struct object *node = rows_at(rows, KIND_NODE, 0);
    int64_t bytes = node ? quantity_millis(json_at(node->status, path)) / 1000 : 0;
    return bytes > 0 ? bytes : otherwise;
}

/* With both pools sized, the smaller reclaim pool counts. */
static void take_advice(const struct rows *rows, struct sizing_input *now)
{
    now->advisor = advice_sizer(rows);
    ROW_EACH (rows, advice, advice) {
        if (!advice->sized || !text_equal(advice->advisor, now->advisor))
            continue;
        uint32_t cpus = MIN(advice->cpus, now->cpus);
        uint32_t share_cpus = advice->pool == QOS_SHARE ? cpus : now->cpus - cpus;
        now->advised_share_cpus = MAX(now->advised_share_cpus, share_cpus);
    }
}

struct sizing_input sizing_input_of(const struct rows *rows, struct usage usage,
                                    int64_t memory_bytes)
{
    const struct kubelet_config_row *kubelet = ROW_FIRST(rows, kubelet_config);
    struct qos_split split = qos_split(rows);
    uint32_t share_cpus = cpus_count(&split.of[QOS_SHARE]);
    struct sizing_input now = {
        .settings = ROW_FIRST(rows, settings),
        .usage = usage,
        .cpus = share_cpus + cpus_count(&split.of[QOS_RECLAIM]),
        .confined_cpus = cpus_empty(&split.of[QOS_RECLAIM]) ? 0 : share_cpus,
        .capacity_bytes = node_memory_bytes(rows, "capacity.memory", memory_bytes),
    };

    /* The kubelet can reserve an amount of CPU without saying which. */
    if (kubelet && cpus_empty(&split.of[QOS_RESERVE]))
        now.cpus -= (uint32_t)whole_cpus(CLAMP(kubelet->reserved_millicpus, 0, 1000 * now.cpus));
    now.allocatable_bytes = node_memory_bytes(rows, "allocatable.memory", now.capacity_bytes);
    take_advice(rows, &now);
    return now;
}

/* On a node too small for both floors, the reclaim pool's gives way. */
static uint32_t within_bounds(int64_t share_cpus, const struct sizing_input *now)
{
    int64_t most = now->cpus - whole_cpus(now->settings->min_for_allocate.millicpus);
    most = most > LEAST_SHARE_CPUS ? most : MAX(now->cpus, LEAST_SHARE_CPUS);
    return (uint32_t)CLAMP(share_cpus, LEAST_SHARE_CPUS, most);
}

static int64_t wanted_cpus(const struct sizing_input *now)
{
    int64_t millicpus =
        now->usage.needed.millicpus + now->settings->reserved_for_allocate.millicpus;

    /* Never so few that the present load would read as saturation, and swing the size back. */
    if (now->confined_cpus)
        millicpus = MAX(millicpus, now->usage.busy_millicpus * 100 / SATURATED_PERCENT + 1);
    return whole_cpus(millicpus);
}

/* Pods cannot use more CPUs than they are left, so their use then says too little. */
static bool saturated(const struct sizing_input *now)
{
    return now->confined_cpus && now->usage.busy_millicpus * 100 >=
                                     INT64_C(1000) * now->confined_cpus * SATURATED_PERCENT;
}

static void set_share(struct sizing *sizing, uint32_t cpus)
{
    if (cpus != sizing->share_cpus)
        sizing->changed_period = sizing->periods;
    sizing->share_cpus = cpus;
}

/* Even, so that with two threads a core the pools share none. */
static int64_t even(int64_t cpus)
{
    return cpus + cpus % 2;
}

static void move_share(struct sizing *sizing, int64_t cpus, bool may_fall,
                       const struct sizing_input *now)
{
    int64_t last = sizing->share_cpus;

    cpus = CLAMP(cpus, may_fall ? last - MAX_FALL_CPUS : last, last + MAX_RISE_CPUS);
    set_share(sizing, within_bounds(even(cpus), now));
}

static uint32_t pool_cpus(const struct sizing *sizing, const struct sizing_input *now)
{
    uint32_t share_cpus =
        within_bounds(now->advisor ? now->advised_share_cpus : sizing->share_cpus, now);
    return now->cpus - MIN(share_cpus, now->cpus);
}

static int64_t follow(int64_t last, int64_t mean, int64_t least, int64_t greatest)
{
    return mean > last - least && mean < last + least
               ? last
               : CLAMP(mean, last - greatest, last + greatest);
}

static void add_to_window(struct sizing *sizing, const struct sizing_input *now)
{
    const struct settings_row *settings = now->settings;
    int64_t spare_bytes = now->capacity_bytes - settings->reserved_for_allocate.memory_bytes -
                          now->usage.needed.memory_bytes;
    struct reserve sum = { 0 }, *smoothed = &sizing->smoothed;

    sizing->window[sizing->reports++ % WINDOW_REPORTS] = (struct reserve){
        INT64_C(1000) * pool_cpus(sizing, now),
        MAX(spare_bytes, settings->min_for_allocate.memory_bytes),
    };
    for (size_t i = 0; i < WINDOW_REPORTS; i++) {
        sum.millicpus += sizing->window[i].millicpus;
        sum.memory_bytes += sizing->window[i].memory_bytes;
    }

    struct reserve mean = { sum.millicpus / WINDOW_REPORTS, sum.memory_bytes / WINDOW_REPORTS };
    if (sizing->reports <= WINDOW_REPORTS)
        *smoothed = mean;
    smoothed->millicpus =
        follow(smoothed->millicpus, mean.millicpus, least_move.millicpus, greatest_move.millicpus);
    smoothed->memory_bytes = follow(smoothed->memory_bytes, mean.memory_bytes,
                                    least_move.memory_bytes, greatest_move.memory_bytes);
}

void sizing_sample(struct sizing *sizing, const struct sizing_input *now)
{
    bool warm = ++sizing->periods >= WARM_UP_PERIODS;

    /* A pool that is left from an earlier run may have to shrink during the warm-up. */
    if (sizing->share_cpus == 0)
        set_share(sizing, now->confined_cpus);

    if (sizing->periods == WARM_UP_PERIODS && !saturated(now))
        set_share(sizing, within_bounds(even(wanted_cpus(now)), now));
    else if (sizing->share_cpus)
        move_share(sizing, saturated(now) ? MAX_CPUS : wanted_cpus(now),
                   sizing->periods >= sizing->changed_period + HOLD_PERIODS, now);

    if (warm && (sizing->periods - WARM_UP_PERIODS) % REPORT_PERIODS == 0)
        add_to_window(sizing, now);
}

void sizing_react(struct sizing *sizing, const struct sizing_input *now)
{
    if (sizing->share_cpus)
        move_share(sizing, wanted_cpus(now), false, now);
}

void sizing_describe(const struct sizing *sizing, const struct sizing_input *now, struct rows *out)
{
    const struct reserve *reserved = &now->settings->reserved_for_report;
    const struct reserve *least = &now->settings->min_for_report;

    if (!sizing->share_cpus && !now->advisor)
        return;

    struct reclaim_row *row = ROW_ADD(out, reclaim);
    row->pool_cpus = pool_cpus(sizing, now);
    TEXT_COPY(row->advisor, now->advisor ? now->advisor : "");
    row->reported = sizing->reports >= WINDOW_REPORTS;
    if (!row->reported)
        return;

    /* What exists comes before the floor. */
    row->advertised.millicpus = CLAMP(sizing->smoothed.millicpus - reserved->millicpus,
                                      least->millicpus, INT64_C(1000) * now->cpus);
    row->advertised.memory_bytes = CLAMP(sizing->smoothed.memory_bytes - reserved->memory_bytes,
                                         least->memory_bytes, now->allocatable_bytes);
}
