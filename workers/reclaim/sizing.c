#include "sizing.h"

#include "wattle/kube/quantity.h"
#include "wattle/model/pod.h"
#include "wattle/model/qos.h"

enum {
    MIN_SHARE_CPUS = 4,
    REPORT_PERIODS = 6,
};

/* How far the smoothed figures move from one report to the next, if they move at all. */
static const struct reserve min_change = { 300, INT64_C(300) << 20 };
static const struct reserve max_change = { 4000, INT64_C(5) << 30 };

static int64_t whole_cpus(int64_t millicpus)
{
    return howmany(millicpus, 1000);
}

static int64_t node_memory_bytes(const struct rows *rows, const char *path, int64_t otherwise)
{
    const struct object *node = rows_at(rows, KIND_NODE, 0);
    int64_t bytes = node ? quantity_millis(json_at(node->status, path)) / 1000 : 0;
    return bytes > 0 ? bytes : otherwise;
}

/* If the advisor sizes both pools, the size that leaves the smaller reclaim pool wins. */
static void take_advice(const struct rows *rows, struct sizing_input *input)
{
    input->advisor = advice_sizer(rows);
    ROW_EACH (rows, advice, advice) {
        if (!advice->sized || !text_equal(advice->advisor, input->advisor))
            continue;
        uint32_t cpus = MIN(advice->cpus, input->cpus);
        uint32_t share_cpus = advice->pool == QOS_SHARE ? cpus : input->cpus - cpus;
        input->advised_share_cpus = MAX(input->advised_share_cpus, share_cpus);
    }
}

struct sizing_input sizing_input_of(const struct rows *rows, struct usage usage,
                                    int64_t memory_bytes)
{
    const struct kubelet_config_row *kubelet = ROW_FIRST(rows, kubelet_config);
    struct qos_split split = qos_split(rows);
    uint32_t share_cpus = cpus_count(&split.of[QOS_SHARE]);
    struct sizing_input input = {
        .settings = ROW_FIRST(rows, settings),
        .usage = usage,
        .cpus = share_cpus + cpus_count(&split.of[QOS_RECLAIM]),
        .confined_cpus = cpus_empty(&split.of[QOS_RECLAIM]) ? 0 : share_cpus,
        .capacity_bytes = node_memory_bytes(rows, "capacity.memory", memory_bytes),
    };

    /* The kubelet can reserve an amount of CPU without naming CPUs. */
    if (kubelet && cpus_empty(&split.of[QOS_RESERVE]))
        input.cpus -=
            (uint32_t)whole_cpus(CLAMP(kubelet->reserved_millicpus, 0, 1000 * input.cpus));
    input.allocatable_bytes = node_memory_bytes(rows, "allocatable.memory", input.capacity_bytes);
    take_advice(rows, &input);
    return input;
}

/* On a node too small for both pools' minimums, the reclaim pool's minimum is dropped. */
static uint32_t within_bounds(int64_t share_cpus, const struct sizing_input *input)
{
    int64_t most = input->cpus - whole_cpus(input->settings->min_for_allocate.millicpus);
    most = most > MIN_SHARE_CPUS ? most : MAX(input->cpus, MIN_SHARE_CPUS);
    return (uint32_t)CLAMP(share_cpus, MIN_SHARE_CPUS, most);
}

static int64_t wanted_cpus(const struct sizing_input *input)
{
    int64_t millicpus =
        input->usage.needed.millicpus + input->settings->reserved_for_allocate.millicpus;

    /* Never so few that the present load would read as saturation, and swing the size back. */
    if (input->confined_cpus)
        millicpus =
            MAX(millicpus, input->usage.loads[0].busy_millicpus * 100 / SATURATED_PERCENT + 1);
    return whole_cpus(millicpus);
}

static bool saturated(const struct sizing_input *input)
{
    return load_saturates(input->usage.loads[0], input->confined_cpus);
}

static void set_share(struct sizing *sizing, uint32_t cpus)
{
    if (cpus != sizing->share.cpus)
        sizing->share.held_from_period = sizing->periods;
    sizing->share.cpus = cpus;
}

/* With two threads a core, an even size keeps the pools from sharing a core. */
static int64_t round_up_to_even(int64_t cpus)
{
    return cpus + cpus % 2;
}

static void move_share(struct sizing *sizing, int64_t cpus, bool may_fall,
                       const struct sizing_input *input)
{
    cpus = pool_size_step(&sizing->share, cpus, sizing->periods, may_fall);
    set_share(sizing, within_bounds(round_up_to_even(cpus), input));
}

static uint32_t pool_cpus(const struct sizing *sizing, const struct sizing_input *input)
{
    uint32_t share_cpus =
        within_bounds(input->advisor ? input->advised_share_cpus : sizing->share.cpus, input);
    return input->cpus - MIN(share_cpus, input->cpus);
}

static int64_t smooth(int64_t last, int64_t mean, int64_t least, int64_t greatest)
{
    return mean > last - least && mean < last + least
               ? last
               : CLAMP(mean, last - greatest, last + greatest);
}

static void add_to_window(struct sizing *sizing, const struct sizing_input *input)
{
    const struct settings_row *settings = input->settings;
    int64_t spare_bytes = input->capacity_bytes - settings->reserved_for_allocate.memory_bytes -
                          input->usage.needed.memory_bytes;
    struct reserve sum = { 0 }, *smoothed = &sizing->smoothed;

    sizing->window[sizing->reports++ % WINDOW_REPORTS] = (struct reserve){
        INT64_C(1000) * pool_cpus(sizing, input),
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
        smooth(smoothed->millicpus, mean.millicpus, min_change.millicpus, max_change.millicpus);
    smoothed->memory_bytes = smooth(smoothed->memory_bytes, mean.memory_bytes,
                                    min_change.memory_bytes, max_change.memory_bytes);
}

void sizing_sample(struct sizing *sizing, const struct sizing_input *input)
{
    bool warm = ++sizing->periods >= WARM_UP_PERIODS;

    /* A pool that is left from an earlier run may have to shrink during the warm-up. */
    if (sizing->share.cpus == 0)
        set_share(sizing, input->confined_cpus);

    if (sizing->periods == WARM_UP_PERIODS && !saturated(input))
        set_share(sizing, within_bounds(round_up_to_even(wanted_cpus(input)), input));
    else if (sizing->share.cpus)
        move_share(sizing, saturated(input) ? MAX_CPUS : wanted_cpus(input), true, input);

    if (warm && (sizing->periods - WARM_UP_PERIODS) % REPORT_PERIODS == 0)
        add_to_window(sizing, input);
}

void sizing_react(struct sizing *sizing, const struct sizing_input *input)
{
    if (sizing->share.cpus)
        move_share(sizing, wanted_cpus(input), false, input);
}

void sizing_describe(const struct sizing *sizing, const struct sizing_input *input,
                     struct rows *out)
{
    const struct reserve *reserved = &input->settings->reserved_for_report;
    const struct reserve *least = &input->settings->min_for_report;

    if (!sizing->share.cpus && !input->advisor)
        return;

    struct reclaim_row *row = ROW_ADD(out, reclaim);
    row->pool_cpus = pool_cpus(sizing, input);
    TEXT_COPY(row->advisor, input->advisor ? input->advisor : "");
    row->reported = sizing->reports >= WINDOW_REPORTS;
    if (!row->reported)
        return;

    /* If the minimum exceeds what the node has, the node's amount is advertised. */
    row->advertised.millicpus = CLAMP(sizing->smoothed.millicpus - reserved->millicpus,
                                      least->millicpus, INT64_C(1000) * input->cpus);
    row->advertised.memory_bytes = CLAMP(sizing->smoothed.memory_bytes - reserved->memory_bytes,
                                         least->memory_bytes, input->allocatable_bytes);
}
