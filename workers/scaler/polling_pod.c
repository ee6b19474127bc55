/* Polls one pod's telemetry, and sets the frequency of its CPUs from their usage. */
#include <sys/epoll.h>

#include "polling.h"
#include "wattle/machine/machine.h"
#include "wattle/worker/broker.h"

enum {
    TIMEOUT_MS = 1000, /* for an answer, and for counters that stand still */
    FIRST_RECONNECT_MS = 100,
    LAST_RECONNECT_MS = 2000,
    GRACE_MS = 3000, /* without telemetry, before the pod gets a warning */
};

static void set_frequency(struct polling *polling, struct scaled_cpu *cpu, uint32_t khz)
{
    polling->scaler->ranges_changed |= cpu->khz != khz;
    cpu->khz = khz;
}

static int64_t sample_period_ms(const struct scaled_pod *pod)
{
    uint32_t period_ms = UINT32_MAX;

    for (size_t i = 0; i < pod->cpu_count; i++)
        period_ms = MIN(period_ms, pod->cpus[i].row.scaling.sample_ms);
    return MAX(period_ms, MIN_SAMPLE_MS);
}

static void follow_load(struct polling *polling, struct scaled_pod *pod, int64_t now_ms)
{
    for (struct scaled_cpu *cpu = pod->cpus; cpu < pod->cpus + pod->cpu_count; cpu++) {
        const struct cpufreq_policy_row *policy =
            machine_cpufreq_policy(polling->scaler->view, cpu->row.policy);
        double usage = telemetry_usage(&pod->telemetry, &pod->cpu_ids, cpu->row.cpu);
        if (usage < 0 || !policy)
            continue;

        pod->failures = 0;
        pod->last_usage_ms = cpu->measured_ms = now_ms;
        if (now_ms < cpu->cooldown_until_ms)
            continue;
        uint32_t khz = cpu->khz ? cpu->khz : cpu->row.fallback_khz;
        uint32_t next_khz = next_frequency_khz(&cpu->row, policy, khz, usage);
        set_frequency(polling, cpu, next_khz);

        /* Counted from the sample's own tick, or a late answer would cost a whole period more. */
        if (next_khz != khz)
            cpu->cooldown_until_ms =
                now_ms - now_ms % sample_period_ms(pod) + cpu->row.scaling.cooldown_ms;
    }
}

static int connect_to(struct polling *polling, struct scaled_pod *pod, struct error *err)
{
    struct epoll_event event = { EPOLLIN, { .ptr = pod } };

    int fd = broker_ask(polling->scaler->broker_fd, BROKER_TELEMETRY, 0, pod->local_uid);
    if (fd < 0)
        return error_set(
            err, -fd, "cannot connect to /" TELEMETRY_DIRECTORY "/%s/" TELEMETRY_SOCKET ": %s",
            pod->local_uid, fd == -EXDEV ? "it is no socket, or is behind a link" : strerror(-fd));
    telemetry_open(&pod->telemetry, fd);
    return epoll_ctl(polling->epoll_fd, EPOLL_CTL_ADD, fd, &event) < 0
               ? error_system(err, errno, "cannot watch its socket")
               : 0;
}

void pod_disconnect(struct polling *polling, struct scaled_pod *pod)
{
    /* The supervisor may still hold the socket, and then closing it would not end the watch. */
    if (pod->telemetry.fd >= 0)
        epoll_ctl(polling->epoll_fd, EPOLL_CTL_DEL, pod->telemetry.fd, NULL);
    telemetry_close(&pod->telemetry);
}

static int exchange_messages(struct polling *polling, struct scaled_pod *pod, bool readable,
                             int64_t now_ms, struct error *err)
{
    struct telemetry *telemetry = &pod->telemetry;

    if (telemetry->fd < 0 || (!readable && telemetry->awaited == AWAIT_NOTHING)) {
        pod->due_ms = now_ms + TIMEOUT_MS;
        return telemetry->fd < 0 ? connect_to(polling, pod, err) : telemetry_ask(telemetry, err);
    }

    /* Read after a timeout too: the answer may have come while this process was delayed. */
    int result = telemetry_receive(telemetry, err);
    if (result < 0)
        return result;
    if (telemetry->awaited != AWAIT_NOTHING)
        return readable ? 0 : error_set(err, ETIMEDOUT, "it does not answer");
    if (result > 0) {
        pod->cause.code = 0;
        follow_load(polling, pod, now_ms);
    }

    /* On whole periods, so that one wake-up serves all the pods. */
    int64_t period_ms = telemetry->located < telemetry->count ? 1 : sample_period_ms(pod);
    pod->due_ms = now_ms - now_ms % period_ms + period_ms;
    return 0;
}

static void update_warning(struct polling *polling, struct scaled_pod *pod, int64_t now_ms)
{
    char warning[MESSAGE_BYTES] = "";

    if (!pod->started)
        pod->last_usage_ms = now_ms;
    if (now_ms - pod->last_usage_ms >= GRACE_MS)
        TEXT_PRINT(warning, "no DPDK telemetry, so its CPUs stay at the fallback frequency: %s",
                   pod->cause.code
                       ? pod->cause.text
                       : "it counts no cycles on them (testpmd needs --record-core-cycles)");
    warning_set(polling->scaler, &pod->warning, "NoTelemetry", warning, now_ms);
}

void pod_poll(struct polling *polling, struct scaled_pod *pod, bool readable, int64_t now_ms)
{
    if (exchange_messages(polling, pod, readable, now_ms, &pod->cause) < 0) {
        pod_disconnect(polling, pod);
        pod->due_ms = now_ms + backoff_ms(pod->failures++, FIRST_RECONNECT_MS, LAST_RECONNECT_MS);
    }
    for (struct scaled_cpu *cpu = pod->cpus; cpu < pod->cpus + pod->cpu_count; cpu++)
        if (pod->telemetry.fd < 0 ||
            now_ms - cpu->measured_ms > TIMEOUT_MS + (int64_t)cpu->row.scaling.sample_ms)
            set_frequency(polling, cpu, 0);
    update_warning(polling, pod, now_ms);
}
