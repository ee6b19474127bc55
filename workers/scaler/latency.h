/* workloadType: latency. Reads pods' histograms, and holds the lowest ceilings that they allow. */
#pragma once

#include "latency_law.h"
#include "scaler.h"
#include "wattle/client/scrape.h"

/* A container's own CPUs or a pod pool, which have one ceiling. */
struct latency_group {
    struct latency_goal_row goal;
    struct latency_pod **pods;
    size_t pod_count;
    bool has_too_many_pods;

    uint32_t ceiling_khz; /* as last published */
    int64_t expires_ms;   /* the same */
    int64_t tick_ms;      /* when its pods are next scraped */
    bool is_reported;     /* for this period */

    uint64_t busy_ns; /* of its CPUs together, at `busy_at_us` */
    int64_t busy_at_us;
    double busy; /* from 0 to 1 in the last period; negative if unknown */
};

enum { REQUEST_PERIODS = 10 }; /* over which there must be enough requests for the quantile */

struct latency_pod {
    struct object object; /* holds a reference */
    struct origin origin;
    struct scrape scrape;
    int64_t tick_ms; /* of the scrape that is running */

    struct histogram last_reading, recent;
    int64_t last_read_us; /* 0 without a reading to subtract */
    double requests[REQUEST_PERIODS];
    unsigned samples, missed_periods;
    struct latency_law law;

    uint32_t wanted_khz, measured_us;
    int64_t valid_until_ms; /* after this it has no signal */
    struct error cause;     /* of that */
    bool is_power_limited;
    double bound_s; /* the one that stands in for the target */

    int64_t excused_until_ms; /* it gets no warning for a missing signal before this */
    struct warning warning;
};

/* ---- latency_pod.c ---- */

/* Deals with a scrape that has ended. `ran_khz` is the ceiling that was in force meanwhile. */
void latency_pod_sample(struct latency_pod *pod, const struct latency_group *group,
                        const struct cpufreq_policy_row *policy, uint32_t ran_khz);
enum latency_state latency_pod_state(const struct latency_pod *pod,
                                     const struct latency_goal_row *goal, int64_t now_ms);
void latency_pod_warn(struct scaler *scaler, struct latency_pod *pod,
                      const struct latency_goal_row *goal, int64_t now_ms);

/* ---- latency.c and latency_groups.c ---- */

struct latency {
    struct scaler *scaler;
    struct scraper scraper;
    int root_fd;
    struct latency_group **groups;
    size_t group_count;
    bool was_restarted; /* until the first plan has been followed */
    bool report_due;
    int64_t collect_at_ms;
};

int latency_open(struct latency *latency, struct scaler *scaler, int root_fd, bool was_restarted,
                 struct error *err);

/* Takes on the goals in `view` and their pods, and drops the others. */
void latency_follow_plan(struct latency *latency, const struct rows *view);

/* Returns when to call again. So does `*fd` when it becomes readable, unless it is -1. */
int64_t latency_run(struct latency *latency, int *fd);

void latency_add_ranges(struct latency *latency, struct rows *out);
void latency_add_problems(const struct latency *latency, struct rows *out);
void latency_add_report(const struct latency *latency, struct rows *out);

#define GROUPS_EACH(latency, group)                                               \
    for (struct latency_group **group##_at = (latency)->groups, *group;           \
         group##_at && group##_at < (latency)->groups + (latency)->group_count && \
         ((group) = *group##_at);                                                 \
         group##_at++)
#define PODS_EACH(group, pod)                                                              \
    for (struct latency_pod **pod##_at = (group)->pods, *pod;                              \
         pod##_at && pod##_at < (group)->pods + (group)->pod_count && ((pod) = *pod##_at); \
         pod##_at++)
