/* What a pod exports. Each `# EOF` ends one answer, and the answers go on to the control law. */
#include <math.h>

#include "fuzz.h"
#include "workers/scaler/latency.h"

static void read_answer(const char *text, size_t bytes, struct scrape *scrape)
{
    struct error *failure = &scrape->failure;

    failure->code = 0;
    scrape->read_us += 1000000;
    exposition_begin(&scrape->exposition, "rpc");
    if (exposition_add(&scrape->exposition, text, bytes / 2, failure) < 0 ||
        exposition_add(&scrape->exposition, text + bytes / 2, bytes - bytes / 2, failure) < 0 ||
        exposition_finish(&scrape->exposition, &scrape->reading, failure) < 0)
        require_reason(failure);
    else
        REQUIRE(isfinite(scrape->reading.total) && scrape->reading.total >= 0);
}

FUZZ_TARGET(exposition)
{
    static const struct cpufreq_policy_row policy;
    static const struct latency_group group = {
        .goal = { .target = { .quantile = 0.9, .target_us = 5000, .sample_ms = 1000 },
                  .min_khz = 1000000,
                  .max_khz = 4000000 },
        .busy = 0.5,
    };
    AUTO_FREE struct latency_pod *pod = xcalloc(1, sizeof *pod);
    const char *end = input->data + input->length;

    pod->wanted_khz = group.goal.max_khz;
    for (const char *at = input->data; at < end; pod->tick_ms += 1000) {
        const char *mark = memmem(at, (size_t)(end - at), "# EOF", strlen("# EOF"));
        read_answer(at, (size_t)((mark ? mark : end) - at), &pod->scrape);
        latency_pod_sample(pod, &group, &policy, pod->wanted_khz);
        REQUIRE(pod->wanted_khz >= group.goal.min_khz && pod->wanted_khz <= group.goal.max_khz);
        at = mark ? mark + strlen("# EOF") : end;
    }
    exposition_free(&pod->scrape.exposition);
}
