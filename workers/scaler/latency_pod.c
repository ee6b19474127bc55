/* From one pod's readings to the ceiling that it needs, or to why it has no signal. */
#include <math.h>

#include "latency.h"
#include "wattle/kube/quantity.h"
#include "wattle/model/pod.h"

#define RECENT_KEPT 0.8 /* each period, of the requests behind the measured quantile */

/* A sample counts for under three periods, which leaves time to write the profile's max. */
#define VALID_PERIODS 2.7

enum {
    MISSED_PERIODS = 5, /* without a recovery, before the target is reported as missed */
    LEAST_GRACE_MS = 3000,
};

static int subtract_readings(struct latency_pod *pod, struct histogram *since, double *seconds)
{
    const struct scrape *scrape = &pod->scrape;
    bool is_first = pod->last_read_us == 0;
    bool is_sound = is_first || histogram_since(&scrape->reading, &pod->last_reading, since);

    *seconds = (double)(scrape->read_us - pod->last_read_us) / 1e6;
    pod->last_reading = scrape->reading;
    pod->last_read_us = scrape->read_us;
    if (scrape->reading.bucket_count == 0)
        return error_set(&pod->cause, ENODATA, "the metric is no histogram with buckets");
    if (is_first || *seconds <= 0)
        return error_set(&pod->cause, EAGAIN, "it has answered only once");
    return is_sound ? 0
                    : error_set(&pod->cause, EBADMSG,
                                "its counts go backwards or contradict each other");
}

static int check_requests(struct latency_pod *pod, double requests, double quantile)
{
    double needed = round(1 / (1 - quantile)), sum = 0;

    pod->requests[pod->samples++ % REQUEST_PERIODS] = requests;
    for (size_t i = 0; i < REQUEST_PERIODS; i++)
        sum += pod->requests[i];
    if (requests == 0)
        return error_set(&pod->cause, ENODATA, "its count of requests stands still");
    if (sum < needed)
        return error_set(&pod->cause, ENODATA,
                         "it has fewer than the %.0f requests in %d periods that the quantile "
                         "needs; try a longer samplePeriod",
                         needed, REQUEST_PERIODS);
    return 0;
}

void latency_pod_sample(struct latency_pod *pod, const struct latency_group *group,
                        const struct cpufreq_policy_row *policy, uint32_t ran_khz)
{
    const struct latency_goal_row *goal = &group->goal;
    const struct latency_target *target = &goal->target;
    struct histogram since = { 0 };
    double seconds;

    pod->scrape.state = SCRAPE_IDLE;
    if (pod->scrape.failure.code) {
        pod->cause = pod->scrape.failure;
        return;
    }
    if (subtract_readings(pod, &since, &seconds) < 0)
        return;

    const struct bucket *bucket = histogram_bucket_within(&since, target->target_us / 1e6);
    if (!bucket) {
        error_set(&pod->cause, ERANGE, "its histogram has no bound as low as the target");
        return;
    }
    if (check_requests(pod, since.total, target->quantile) < 0)
        return;

    /* What was learnt before a gap may be of another process, or of another load. */
    if (pod->tick_ms >= pod->valid_until_ms + target->sample_ms) {
        pod->law = (struct latency_law){ 0 };
        pod->recent.total = 0;
    }
    histogram_add(&pod->recent, RECENT_KEPT, &since);
    double quantile_s = histogram_quantile_s(&pod->recent, target->quantile);
    const struct latency_sample sample = { seconds,        since.total,
                                           bucket->slower, quantile_s / bucket->bound_s,
                                           group->busy,    ran_khz };

    pod->wanted_khz = latency_next_khz(&pod->law, goal, policy, &sample);
    pod->bound_s = bucket->bound_s;
    pod->measured_us = (uint32_t)MIN(quantile_s * 1e6, UINT32_MAX);
    pod->valid_until_ms = pod->tick_ms + (int64_t)(VALID_PERIODS * target->sample_ms);
    pod->is_power_limited = ran_khz < group->ceiling_khz;

    const struct bucket *recent = histogram_bucket_within(&pod->recent, bucket->bound_s);
    bool is_missed = recent && recent->slower > (1 - target->quantile) * pod->recent.total;
    bool has_no_more = ran_khz == goal->max_khz || pod->is_power_limited;
    if (!is_missed || !has_no_more)
        pod->missed_periods = 0;
    else if (sample.late > (1 - target->quantile) * sample.requests)
        pod->missed_periods++;
    error_set(&pod->cause, ETIMEDOUT, "it does not answer in time"); /* should no sample follow */
}

enum latency_state latency_pod_state(const struct latency_pod *pod,
                                     const struct latency_goal_row *goal, int64_t now_ms)
{
    if (now_ms >= pod->valid_until_ms)
        return LATENCY_NO_SIGNAL;
    if (pod->missed_periods >= MISSED_PERIODS)
        return pod->is_power_limited ? LATENCY_POWER_LIMITED : LATENCY_UNREACHABLE;
    return goal->target.observe_only ? LATENCY_OBSERVING : LATENCY_HOLDING;
}

/* No message holds a figure that changes, since each new text is another Event. */
void latency_pod_warn(struct scaler *scaler, struct latency_pod *pod,
                      const struct latency_goal_row *goal, int64_t now_ms)
{
    const struct latency_target *target = &goal->target;
    enum latency_state state = latency_pod_state(pod, goal, now_ms);
    const char *reason = "LatencyTargetMissed";
    char message[MESSAGE_BYTES] = "";

    if (!pod->excused_until_ms || !pod_has_started(pod->object.json))
        pod->excused_until_ms = now_ms + MAX(LEAST_GRACE_MS, INT64_C(3) * target->sample_ms);

    if (state == LATENCY_NO_SIGNAL) {
        if (now_ms < pod->excused_until_ms && pod->valid_until_ms == 0)
            return;
        reason = "NoLatencySignal";
        TEXT_PRINT(message,
                   "no latency signal from port %u, path /%s, so its CPUs may run at the "
                   "profile's max: %s",
                   target->endpoint.port, target->endpoint.path, pod->cause.text);
    } else if (state == LATENCY_UNREACHABLE || state == LATENCY_POWER_LIMITED) {
        TEXT_PRINT(message, "more than %.4g%% of its requests take longer than %s, %s",
                   100 * (1 - target->quantile), duration_text(llround(pod->bound_s * 1e6)).text,
                   state == LATENCY_UNREACHABLE
                       ? "even at the profile's max"
                       : "because its pool yields to a power limit, which beats a latency target");
    } else if (!bounds_equal(pod->bound_s, target->target_us / 1e6)) {
        reason = "LatencyTargetRounded";
        TEXT_PRINT(message,
                   "its histogram has no bucket that ends at the target, %s, so the next lower "
                   "bound is held: %s",
                   duration_text(target->target_us).text,
                   duration_text(llround(pod->bound_s * 1e6)).text);
    }
    warning_set(scaler, &pod->warning, reason, message, now_ms);
}
