/* workloadType: polling-dpdk. Asks DPDK pods how busy they are, and sets frequencies to match. */
#pragma once

#include "scaler.h"

/* The next frequency for a CPU that was `usage` percent busy at `khz`. It may be `khz` again. */
uint32_t next_frequency_khz(const struct scaled_row *cpu, const struct cpufreq_policy_row *policy,
                            uint32_t khz, double usage);

/* ---- The telemetry socket of a DPDK application, which is not trusted ---- */

struct lcore {
    struct cpus cpus; /* where it runs; empty if the application does not say */
    double total_cycles, busy_cycles;
    double usage; /* in percent, between the last two answers; negative if it did not run */
    uint32_t id;
};

struct telemetry {
    int fd; /* -1 while there is no connection */
    enum awaited {
        AWAIT_NOTHING,
        AWAIT_GREETING,
        AWAIT_USAGE,
        AWAIT_INFO,
    } awaited;
    struct lcore *lcores;
    size_t count, located; /* the first `located` have been asked where they run */
    char version[48];
};

/* Takes over a socket that is connected and does not block. */
void telemetry_open(struct telemetry *telemetry, int fd);
void telemetry_close(struct telemetry *telemetry);

/* Asks where the next new lcore runs, or if there is none, how busy they all are. */
int telemetry_ask(struct telemetry *telemetry, struct error *err);

/* Reads at most one message. Returns 1 if there are new figures. Close after an error. */
int telemetry_receive(struct telemetry *telemetry, struct error *err);

/* The usage of the busiest lcore on `cpu`; negative if none ran there. */
double telemetry_usage(const struct telemetry *telemetry, const struct cpus *pod_cpus,
                       uint32_t cpu);

/* ---- A pod, and those of its CPUs that are scaled ---- */

struct scaled_cpu {
    struct scaled_row row;
    uint32_t khz; /* 0 while it is left at its fallback */
    int64_t measured_ms, cooldown_until_ms;
};

struct scaled_pod {
    struct origin origin;
    char local_uid[UID_BYTES];
    bool started;
    struct cpus cpu_ids;
    struct scaled_cpu *cpus;
    size_t cpu_count;

    struct telemetry telemetry;
    int64_t due_ms;    /* to connect, to ask, or to give up on an answer */
    unsigned failures; /* since the last answer with a usage */
    struct error cause;
    int64_t last_usage_ms;

    struct warning warning;
};

struct polling {
    struct scaler *scaler;
    int epoll_fd;
    struct scaled_pod **pods; /* each allocated by itself, because epoll holds a pointer to it */
    size_t count;
};

/* Does what is due, or with `readable` reads from the socket. Neither can block. */
void pod_poll(struct polling *polling, struct scaled_pod *pod, bool readable, int64_t now_ms);
void pod_disconnect(struct polling *polling, struct scaled_pod *pod);

/* ---- All such pods ---- */

/* Takes on the pods that the scaled rows in `view` name, and drops the others. */
void polling_follow_plan(struct polling *polling, const struct rows *view);

/* `readable` is that of `epoll_fd`. Returns when there will next be something to do. */
int64_t polling_run(struct polling *polling, bool readable);

/* Returns when the ranges must be renewed. */
int64_t polling_add_ranges(const struct polling *polling, struct rows *out);
void polling_add_problems(const struct polling *polling, struct rows *out);
