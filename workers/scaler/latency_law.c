/*
 * A ceiling is the load, in kHz, plus some headroom. The load follows the request rate at once, so
 * a rise is met before requests are late. The headroom comes from feedback: in a queue, the
 * logarithm of the share of late requests falls in proportion to the headroom. So the share that
 * was seen at one headroom gives the headroom for any other share.
 *
 * Real services differ from that queue, so the ceiling goes down in small steps, goes up at once,
 * and does not soon return to where it failed.
 */
#include "latency_law.h"

#include <math.h>

#include "wattle/machine/machine.h"

/* Shares of the late requests that the target allows. Between the first two, the ceiling rests. */
#define AIM 0.62
#define TOO_MANY 0.88
#define DEBT_FREE 0.8
#define BREACH 3.0

#define COLLAPSE 0.25 /* of all requests: a queue has built up, and only full speed drains it */

/* Shares of the CPUs' time. */
#define SATURATED 0.97
#define NEARLY_SATURATED 0.92
#define MOST_LOAD 0.85 /* keeps the headroom from vanishing in the estimate */
#define ASSUMED_BUSY 0.7

/* The weight of a new sample in each average. */
#define RATE_WEIGHT 0.3
#define SLOW_WEIGHT 0.1

#define SIGNIFICANT 3.0 /* deviations */
#define OTHER_LOAD 0.15 /* a rate that differs by this share makes a failure irrelevant */

/* The evidence spans these numbers of periods, and of late requests if the target is just met. */
#define FEWEST_PERIODS 4.0
#define MOST_PERIODS 60.0
#define FEWEST_LATE 5.0
#define MOST_LATE 60.0

#define MOST_CREDIT 5.0
#define MOST_DEBT 100.0
#define DEBT_SCALE 15.0 /* each such debt divides the aim by e */

enum {
    FIRST_FAILURE_PERIODS = 40,
    LAST_FAILURE_PERIODS = 1200,
};

static void average(double *mean, double value, double weight)
{
    *mean += weight * (value - *mean);
}

static void follow_rate(struct latency_law *law, const struct latency_sample *sample)
{
    double rate = sample->requests / sample->seconds;
    double noise = MAX(law->rate_noise, sqrt(sample->requests) / sample->seconds);
    double surprise = rate - law->rate;

    /* A step in the load is no noise, so it counts only in part. */
    if (law->rate > 0)
        average(&law->rate_noise, MIN(fabs(surprise), 2 * noise), SLOW_WEIGHT);
    average(&law->rate, rate, law->rate == 0 || surprise > SIGNIFICANT * noise ? 1 : RATE_WEIGHT);
}

/* The kHz that each request a second keeps busy. */
static double follow_cost(struct latency_law *law, const struct latency_sample *sample)
{
    double busy = sample->busy < 0 || law->always_busy ? ASSUMED_BUSY : sample->busy;
    double weight = law->busy_rate > 0 ? SLOW_WEIGHT : 1;

    average(&law->busy_khz, MIN(busy, MOST_LOAD) * sample->ceiling_khz, weight);
    average(&law->busy_rate, sample->requests / sample->seconds, weight);
    return law->busy_rate > 0 ? law->busy_khz / law->busy_rate : 0;
}

static bool is_breach(const struct latency_sample *sample, double allowed)
{
    return sample->late > BREACH * (allowed * sample->requests + 1);
}

static void add_evidence(struct latency_law *law, const struct latency_sample *sample,
                         double allowed)
{
    struct evidence *evidence = &law->evidence;
    double span =
        CLAMP(MOST_PERIODS * sample->requests, FEWEST_LATE / allowed, MOST_LATE / allowed);
    double kept = 1 - MIN(sample->requests / span, 1 / FEWEST_PERIODS);

    if (is_breach(sample, allowed))
        kept = 0;
    evidence->requests = evidence->requests * kept + sample->requests;
    evidence->late = evidence->late * kept + sample->late;
    evidence->khz = evidence->khz * kept + sample->requests * sample->ceiling_khz;
    evidence->rate = evidence->rate * kept + sample->requests * law->rate;
}

/* A bursty load overshoots now and then. The debt makes the calm periods pay for that. */
static void add_debt(struct latency_law *law, const struct latency_sample *sample, double allowed)
{
    double allowance = allowed * sample->requests;

    law->debt += (sample->late - DEBT_FREE * allowance) / MAX(allowance, FEWEST_LATE);
    law->debt = CLAMP(law->debt, -MOST_CREDIT, MOST_DEBT);
}

/* The evidence's headroom, times `factor`, on top of the present load. */
static double with_headroom_khz(const struct latency_law *law, double cost_khz, double factor)
{
    const struct evidence *evidence = &law->evidence;
    double mean_khz = evidence->khz / evidence->requests;
    double headroom_khz = mean_khz - cost_khz * evidence->rate / evidence->requests;

    return cost_khz * law->rate + factor * MAX(headroom_khz, (1 - SATURATED) * mean_khz);
}

/* The ceiling at which `share` of requests would be late. `doubt` counts standard deviations. */
static double needed_khz(const struct latency_law *law, double cost_khz, double share, double doubt)
{
    double late = MAX(law->evidence.late, 0);
    double seen = MAX(late + doubt * sqrt(late + 1), 0.5) / law->evidence.requests;

    share *= exp(-MAX(law->debt, 0) / DEBT_SCALE);
    return with_headroom_khz(law, cost_khz, log(share) / log(MIN(seen, 0.9)));
}

static bool is_same_load(double rate, double other_rate)
{
    return fabs(rate - other_rate) <= OTHER_LOAD * other_rate;
}

/* A ceiling that keeps failing is tried again at ever longer intervals. */
static void note_failure(struct failure *failure, uint32_t khz, double rate)
{
    if (!is_same_load(rate, failure->rate) || fabs(khz - failure->khz) > OTHER_LOAD * khz)
        failure->repeats = 0;
    else if (failure->periods_left == 0 || khz <= failure->khz)
        failure->repeats++;
    failure->khz = khz;
    failure->rate = rate;
    failure->periods_left =
        (unsigned)backoff_ms(failure->repeats, FIRST_FAILURE_PERIODS, LAST_FAILURE_PERIODS);
}

/* The lowest ceiling that is worth trying next. */
static double lowest_next_khz(const struct latency_law *law, const struct latency_sample *sample,
                              double cost_khz, uint32_t one_step_down_khz)
{
    const struct failure *failure = &law->under_load;
    double noise = law->rate_noise * MIN(1 + failure->repeats, SIGNIFICANT);

    /* A lower frequency lengthens each request, so only a far target allows a long step. */
    double khz = MIN(one_step_down_khz,
                     sample->ceiling_khz * MAX(1.5 * sample->quantile_share, NEARLY_SATURATED));

    if (!law->always_busy)
        khz = MAX(khz, sample->busy * sample->ceiling_khz / NEARLY_SATURATED);
    if (failure->periods_left > 0 && is_same_load(law->rate, failure->rate))
        khz = MAX(khz,
                  failure->khz + PSTATE_KHZ / 2.0 + cost_khz * (law->rate - failure->rate + noise));
    if (law->at_any_load.periods_left > 0)
        khz = MAX(khz, law->at_any_load.khz + 1);
    return khz;
}

uint32_t latency_next_khz(struct latency_law *law, const struct latency_goal_row *goal,
                          const struct cpufreq_policy_row *policy,
                          const struct latency_sample *sample)
{
    const double allowed = 1 - goal->target.quantile;
    const uint32_t khz = sample->ceiling_khz, min_khz = goal->min_khz, max_khz = goal->max_khz;

    if (sample->busy < NEARLY_SATURATED)
        law->always_busy = false;
    else if (sample->busy >= SATURATED && khz == max_khz && !is_breach(sample, allowed))
        law->always_busy = true;
    law->under_load.periods_left -= law->under_load.periods_left > 0;
    law->at_any_load.periods_left -= law->at_any_load.periods_left > 0;
    follow_rate(law, sample);
    add_debt(law, sample, allowed);
    add_evidence(law, sample, allowed);
    double cost_khz = follow_cost(law, sample);

    if (law->evidence.requests <= 0)
        return max_khz;
    if (goal->target.observe_only) /* it never sees a lower ceiling, so it goes by the quantile */
        return policy_step_at_least(
            policy,
            with_headroom_khz(law, cost_khz,
                              sample->quantile_share * log(AIM * allowed) / log(allowed)),
            min_khz, max_khz);

    /* A saturated service counts fewer requests than it is offered, and its tail shows late. */
    if ((sample->busy >= SATURATED && !law->always_busy) ||
        (is_breach(sample, allowed) && sample->late >= COLLAPSE * sample->requests)) {
        bool has_queue = sample->busy < 0 || sample->busy >= MOST_LOAD;
        if (khz < max_khz)
            note_failure(has_queue ? &law->under_load : &law->at_any_load, khz,
                         has_queue ? law->rate : 0);
        law->evidence = (struct evidence){ 0 };
        return max_khz;
    }
    if (needed_khz(law, cost_khz, TOO_MANY * allowed, -0.5) > khz) {
        if (khz < max_khz)
            note_failure(&law->under_load, khz, law->rate);
        return policy_step_at_least(policy, needed_khz(law, cost_khz, AIM * allowed, 0), min_khz,
                                    max_khz);
    }

    uint32_t below_khz = policy_step_at_most(policy, khz - 1.0, min_khz, max_khz);
    double lowest_khz = MAX(needed_khz(law, cost_khz, AIM * allowed, 1),
                            lowest_next_khz(law, sample, cost_khz, below_khz));
    return MIN(policy_step_at_least(policy, lowest_khz, min_khz, max_khz), khz);
}
