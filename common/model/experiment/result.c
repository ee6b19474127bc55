/* Adds up the nodes' reports, and puts the estimate into an experiment's status. */
#include <math.h>

#include "wattle/kube/quantity.h"
#include "wattle/model/experiment.h"

#define REPORTED_QUANTILE 0.99

struct totals {
    struct measurements all;
    size_t node_count, left_out_count;
    const char *left_out; /* the first such node */
};

static uint32_t count_measured(const struct measurements *measured)
{
    uint32_t count = 0;

    for (size_t i = 0; i < MAX_ROUNDS; i++)
        count += measured->rounds[i].has_watts;
    return count;
}

/* A round counts only if every node has it. */
static void add_node(struct totals *totals, const struct measurements *node)
{
    struct measurements *all = &totals->all;
    bool is_first = totals->node_count++ == 0;

    for (size_t i = 0; i < MAX_ROUNDS; i++) {
        struct round *sum = &all->rounds[i];
        sum->has_watts = (is_first || sum->has_watts) && node->rounds[i].has_watts;
        sum->has_requests = (is_first || sum->has_requests) && node->rounds[i].has_requests;
        for (enum arm arm = 0; arm < ARMS; arm++) {
            sum->watts[arm] += node->rounds[i].watts[arm];
            sum->requests_per_s[arm] += node->rounds[i].requests_per_s[arm];
        }
    }
    for (enum arm arm = 0; arm < ARMS; arm++)
        histogram_add(&all->latency[arm], 1, &node->latency[arm]);
    if (!*all->work_error)
        TEXT_COPY(all->work_error, node->work_error);
}

/* A node that joined late or left early would void most rounds, so it is left out instead. */
static void add_nodes(struct totals *totals, const struct timetable *timetable, json_t *reports)
{
    AUTO_FREE struct measurements *node = xcalloc(1, sizeof *node);
    uint32_t most = 0;
    const char *name;
    json_t *report;

    json_object_foreach (reports, name, report)
        if (measurements_decode(report, timetable, node))
            most = MAX(most, count_measured(node));
    json_object_foreach (reports, name, report) {
        if (measurements_decode(report, timetable, node) && 2 * count_measured(node) >= most)
            add_node(totals, node);
        else if (totals->left_out_count++ == 0)
            totals->left_out = name;
    }
}

static json_t *rounded(double value, double parts)
{
    return json_real(round(value * parts) / parts + 0.0); /* without a negative zero */
}

static int64_t quantile_us(const struct histogram *latency)
{
    return llround(1e6 * MIN(histogram_quantile_s(latency, REPORTED_QUANTILE), 1e6));
}

static bool has_latency(const struct estimate *estimate, const struct histogram latency[ARMS])
{
    return estimate->is_adjusted && latency[ARM_BASELINE].bucket_count &&
           latency[ARM_CANDIDATE].bucket_count;
}

static json_t *describe_arm(const struct estimate *estimate, const struct histogram latency[ARMS],
                            enum arm arm)
{
    return json_pack(
        "{so,so*,so*}", "watts", rounded(estimate->watts[arm], 10), "requestsPerSecond",
        estimate->is_adjusted ? rounded(estimate->requests_per_s[arm], 10) : NULL, "p99Seconds",
        has_latency(estimate, latency) ? json_real((double)quantile_us(&latency[arm]) / 1e6)
                                       : NULL);
}

static json_t *describe_work(const struct estimate *estimate, const struct histogram latency[ARMS])
{
    AUTO_BUFFER struct buffer text = { 0 };

    buffer_printf(&text, "%.5g to %.5g/s", estimate->requests_per_s[ARM_BASELINE],
                  estimate->requests_per_s[ARM_CANDIDATE]);
    if (has_latency(estimate, latency))
        buffer_printf(&text, ", p99 %s to %s",
                      duration_text(quantile_us(&latency[ARM_BASELINE])).text,
                      duration_text(quantile_us(&latency[ARM_CANDIDATE])).text);
    return json_string(text.data);
}

static json_t *list_notes(const struct experiment_spec *spec, const struct totals *totals,
                          const struct estimate *estimate)
{
    json_t *notes = json_pack("[s]", "The CPU packages were metered, and not the wall, where the "
                                     "percentage is smaller.");

    if (estimate->rounds < 2)
        json_array_append_new(notes, json_string("Too few pairs were measured on every node."));
    else if (spec->work.endpoint.port && !estimate->is_adjusted)
        json_array_append_new(notes, json_sprintf("It is not adjusted for the load: %s.",
                                                  *totals->all.work_error
                                                      ? totals->all.work_error
                                                      : "too few pairs counted any request"));
    if (estimate->serves_less)
        json_array_append_new(notes, json_string("The candidate served fewer requests."));
    if (totals->left_out_count)
        json_array_append_new(
            notes, json_sprintf("Node %s%s measured too little, and is left out.", totals->left_out,
                                totals->left_out_count > 1 ? ", among others," : ""));
    return notes;
}

json_t *experiment_result(const struct experiment_spec *spec, const struct timetable *timetable,
                          json_t *reports)
{
    AUTO_FREE struct totals *totals = xcalloc(1, sizeof *totals);
    const struct histogram *latency = totals->all.latency;

    add_nodes(totals, timetable, reports);
    struct estimate estimate = estimate_saving(totals->all.rounds, timetable->rounds);
    json_t *result =
        json_pack("{ss,sI,sI,so}", "verdict", estimate_verdict(&estimate), "pairs",
                  (json_int_t)estimate.rounds * timetable->pairs_per_round, "nodeCount",
                  (json_int_t)totals->node_count, "notes", list_notes(spec, totals, &estimate));

    if (estimate.rounds < 2)
        return result;
    json_object_update_new(
        result,
        json_pack("{so,so,so,so,so,so,so*}", "savingPercent", rounded(estimate.saving_percent, 10),
                  "lowPercent", rounded(estimate.low_percent, 10), "highPercent",
                  rounded(estimate.high_percent, 10), "savingWatts",
                  rounded(estimate.saving_watts, 10), "baseline",
                  describe_arm(&estimate, latency, ARM_BASELINE), "candidate",
                  describe_arm(&estimate, latency, ARM_CANDIDATE), "work",
                  estimate.is_adjusted ? describe_work(&estimate, latency) : NULL));
    return result;
}
