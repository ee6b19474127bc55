/*
 * The saving, from the differences within pairs. Where requests were counted, the differences are
 * regressed on those of the requests, and the intercept is the saving at equal work.
 */
#include <math.h>

#include "wattle/model/experiment.h"

#define NOTABLY_LESS 0.01 /* of the requests */
#define LEAST_WATTS 1e-3

enum { FEWEST_ADJUSTED_ROUNDS = 4 };

/* The 97.5% quantile of Student's t: from a table, and then by its expansion about the normal's. */
static double t_quantile(uint32_t freedom)
{
    static const double table[] = { INFINITY, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365 };

    if (freedom < COUNT_OF(table))
        return table[freedom];
    return 1.95996 + (2.37227 + (2.8225 + 2.5558 / freedom) / freedom) / freedom;
}

struct intercept {
    double value, margin; /* the second is half the width of the 95% interval */
};

/*
 * Fits y = intercept + slope * x by least squares. If all x are alike, that is the mean of y. A
 * spike in the load is a far point with a large error, so the variance is the greater of the
 * classical estimate and the one that is robust to unequal errors (HC3).
 */
static struct intercept regress(const double *x, const double *y, uint32_t count)
{
    double mean_x = 0, mean_y = 0, xx = 0, xy = 0;

    for (uint32_t i = 0; i < count; i++) {
        mean_x += x[i] / count;
        mean_y += y[i] / count;
    }
    for (uint32_t i = 0; i < count; i++) {
        xx += (x[i] - mean_x) * (x[i] - mean_x);
        xy += (x[i] - mean_x) * (y[i] - mean_y);
    }

    bool has_slope = xx > 1e-12 * (1 + mean_x * mean_x);
    double per_xx = has_slope ? 1 / xx : 0, slope = xy * per_xx;
    double squared_errors = 0, squared_weights = 0, robust = 0;
    uint32_t freedom = count - 1 - has_slope;
    for (uint32_t i = 0; i < count; i++) {
        double error = y[i] - mean_y - slope * (x[i] - mean_x);
        double weight = 1.0 / count - mean_x * (x[i] - mean_x) * per_xx;
        double leverage = 1.0 / count + (x[i] - mean_x) * (x[i] - mean_x) * per_xx;
        squared_errors += error * error;
        squared_weights += weight * weight;
        robust += pow(weight * error / MAX(1 - leverage, 1e-3), 2);
    }

    double variance = MAX(squared_weights * squared_errors / freedom, has_slope ? robust : 0);
    return (struct intercept){ mean_y - slope * mean_x, t_quantile(freedom) * sqrt(variance) };
}

/* The rounds that count, by column. */
struct columns {
    uint32_t count;
    double baseline_watts[MAX_ROUNDS], saved_watts[MAX_ROUNDS], fewer_requests[MAX_ROUNDS];
};

static bool has_enough_requests(const struct round *rounds, uint32_t count)
{
    uint32_t measured = 0, counted = 0;
    double requests = 0;

    for (const struct round *round = rounds; round < rounds + count; round++) {
        measured += round->has_watts;
        if (round->has_watts && round->has_requests) {
            counted++;
            requests += round->requests_per_s[ARM_BASELINE];
        }
    }
    return requests > 0 && counted >= FEWEST_ADJUSTED_ROUNDS && 2 * counted >= measured;
}

static void gather(const struct round *rounds, uint32_t count, struct columns *columns,
                   struct estimate *sums)
{
    for (const struct round *round = rounds; round < rounds + count; round++) {
        const double *watts = round->watts, *requests = round->requests_per_s;
        if (!round->has_watts || (sums->is_adjusted && !round->has_requests))
            continue;
        for (enum arm arm = 0; arm < ARMS; arm++) {
            sums->watts[arm] += watts[arm];
            sums->requests_per_s[arm] += sums->is_adjusted ? requests[arm] : 0;
        }
        columns->baseline_watts[columns->count] = watts[ARM_BASELINE];
        columns->saved_watts[columns->count] = watts[ARM_BASELINE] - watts[ARM_CANDIDATE];
        columns->fewer_requests[columns->count++] =
            sums->is_adjusted ? requests[ARM_BASELINE] - requests[ARM_CANDIDATE] : 0;
    }
}

struct estimate estimate_saving(const struct round *rounds, uint32_t count)
{
    static const double zeros[MAX_ROUNDS];
    struct estimate estimate = { .is_adjusted = has_enough_requests(rounds, count) };
    struct columns columns = { 0 };
    double unexplained[MAX_ROUNDS];

    gather(rounds, count, &columns, &estimate);
    if (columns.count < 2 || estimate.watts[ARM_BASELINE] < LEAST_WATTS)
        return (struct estimate){ .rounds = MIN(columns.count, 1U) };
    estimate.rounds = count = columns.count;
    for (enum arm arm = 0; arm < ARMS; arm++) {
        estimate.watts[arm] /= count;
        estimate.requests_per_s[arm] /= count;
    }

    /* A saving that grows with the baseline is no noise, so the margin is of what remains. */
    estimate.saving_watts = regress(columns.fewer_requests, columns.saved_watts, count).value;
    double share = estimate.saving_watts / estimate.watts[ARM_BASELINE];
    for (uint32_t i = 0; i < count; i++)
        unexplained[i] = columns.saved_watts[i] - share * columns.baseline_watts[i];
    double margin =
        regress(columns.fewer_requests, unexplained, count).margin / estimate.watts[ARM_BASELINE];

    /* To a tenth of a point, and outwards. */
    estimate.saving_percent = round(1000 * share) / 10;
    estimate.low_percent = floor(1000 * (share - margin)) / 10;
    estimate.high_percent = ceil(1000 * (share + margin)) / 10;

    struct intercept fewer = regress(zeros, columns.fewer_requests, count);
    estimate.serves_less =
        fewer.value > MAX(fewer.margin, NOTABLY_LESS * estimate.requests_per_s[ARM_BASELINE]);
    return estimate;
}

const char *estimate_verdict(const struct estimate *estimate)
{
    if (estimate->low_percent > 0 && !estimate->serves_less)
        return "Saves";
    return estimate->high_percent < 0 ? "Costs" : "Inconclusive";
}
