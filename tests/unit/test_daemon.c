#include "manager/daemon.h"
#include "unit.h"

static const struct {
    const char *flag, *outcome;
} selections[] = {
    { "*", "api hardware kubelet config profile workload pod cstates uncore time-of-day topology "
           "runtime nri reclaim advisor node energy scaler "
           "experiment share shedder metrics" },
    { "*,-uncore,pod=3,-pod,uncore",
      "api hardware kubelet config profile workload pod pod pod "
      "cstates time-of-day topology runtime nri reclaim advisor node energy scaler "
      "experiment share shedder metrics" },
    { "profile,-kubelet,-runtime",
      "api hardware profile topology nri reclaim advisor energy scaler "
      "experiment share shedder metrics" },
    { "-hardware", "--workers: the agent cannot run without hardware" },
    { "api=2", "--workers: api is not a reconciler, and cannot be replicated" },
    { "pod=17", "--workers: pod: expected a number of replicas up to 16" },
    { "pods", "--workers: the agent has no worker \"pods\"; it has api, hardware" },
};

TEST_CASES(workers_are_selected_and_replicated, COUNT_OF(selections))
{
    const struct options options = { .workers = selections[_i].flag, .metrics_addr = ":10001" };
    AUTO_BUFFER struct buffer names = { 0 };
    unsigned replicas[MAX_MEMBERS];
    struct error err;

    if (daemon_select(&agent_daemon, &options, replicas, &err) < 0) {
        assert_contains(err.text, selections[_i].outcome);
        return;
    }
    for (size_t i = 0; i < agent_daemon.worker_count; i++)
        while (replicas[i]--)
            buffer_join(&names, " ", agent_daemon.workers[i].name);
    ck_assert_str_eq(names.data, selections[_i].outcome);
}
END_TEST
