/* What a DPDK application sends, one message on each line. */
#include <sys/socket.h>

#include "scenario.h"
#include "wattle/machine/machine.h"
#include "workers/scaler/polling.h"

static void require_sound_steps(const struct telemetry *telemetry, const struct rows *machine)
{
    static const struct cpus pod_cpus = { { 0x21 } };
    static const struct scaled_row cpu = {
        .scaling = { .target_percent = 80, .band_percent = 5, .gain_percent = 200 },
        .min_khz = 1500000,
        .max_khz = 2400000,
    };

    CPUS_EACH (&pod_cpus, id) {
        double usage = telemetry_usage(telemetry, &pod_cpus, id);
        REQUIRE(usage <= 100); /* which also fails for a NaN */
        if (usage < 0)
            continue;
        uint32_t khz =
            next_frequency_khz(&cpu, machine_cpufreq_policy(machine, id), cpu.min_khz, usage);
        REQUIRE(khz >= cpu.min_khz && khz <= cpu.max_khz);
    }
}

FUZZ_TARGET(telemetry)
{
    AUTO_ROWS struct rows machine = { 0 };
    struct telemetry telemetry;
    struct error err;
    char command[64];
    int ends[2];

    scenario_add(&machine, MACHINE_ROWS);
    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    AUTO_CLOSE int peer_fd = ends[1];
    telemetry_open(&telemetry, ends[0]);

    for (struct buffer rest = *input, line; fuzz_next_line(&rest, &line);) {
        send(peer_fd, line.data, line.length, 0);
        if (telemetry_receive(&telemetry, &err) < 0) {
            require_reason(&err);
            break;
        }
        require_sound_steps(&telemetry, &machine);
        REQUIRE(telemetry_ask(&telemetry, &err) == 0);
        REQUIRE(recv(peer_fd, command, sizeof command, 0) > 0);
    }
    telemetry_close(&telemetry);
}
