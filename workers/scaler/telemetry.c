/*
 * DPDK's telemetry protocol, version 2: a greeting, and then one JSON message for each command,
 * keyed by that command. A command that the application does not have is answered with null.
 */
#include <stdlib.h>
#include <sys/socket.h>

#include "polling.h"

#define USAGE_COMMAND "/eal/lcore/usage"
#define INFO_COMMAND "/eal/lcore/info"

enum {
    MAX_MESSAGE_BYTES = 16384, /* DPDK's own limit */
    MAX_LCORES = 512,
};

void telemetry_open(struct telemetry *telemetry, int fd)
{
    *telemetry = (struct telemetry){ .fd = fd, .awaited = AWAIT_GREETING };
}

void telemetry_close(struct telemetry *telemetry)
{
    close_if_open(&telemetry->fd);
    free(telemetry->lcores);
    *telemetry = (struct telemetry){ .fd = -1 };
}

int telemetry_ask(struct telemetry *telemetry, struct error *err)
{
    char command[48] = USAGE_COMMAND;

    telemetry->awaited = telemetry->located < telemetry->count ? AWAIT_INFO : AWAIT_USAGE;
    if (telemetry->awaited == AWAIT_INFO)
        TEXT_PRINT(command, INFO_COMMAND ",%u", telemetry->lcores[telemetry->located].id);
    return send(telemetry->fd, command, strlen(command), MSG_DONTWAIT | MSG_NOSIGNAL) < 0
               ? error_system(err, errno, "cannot write to its socket")
               : 0;
}

/* Every number has been read as a real, because a cycle count may not fit jansson's integers. */
static bool read_id(const json_t *json, uint32_t *out)
{
    double number = json_real_value(json);

    *out = (uint32_t)CLAMP(number, 0, MAX_CPUS - 1);
    return json_is_real(json) && *out == number;
}

static struct lcore *find_lcore(struct telemetry *telemetry, uint32_t id)
{
    for (size_t i = 0; i < telemetry->count; i++)
        if (telemetry->lcores[i].id == id)
            return &telemetry->lcores[i];
    if (telemetry->count == MAX_LCORES)
        return NULL;

    telemetry->lcores = check_alloc(
        reallocarray(telemetry->lcores, telemetry->count + 1, sizeof *telemetry->lcores));
    telemetry->lcores[telemetry->count] =
        (struct lcore){ .id = id, .total_cycles = -1, .usage = -1 };
    return &telemetry->lcores[telemetry->count++];
}

/* Counters that went back have been reset. DPDK reads the two apart, so cap the ratio at 1. */
static void count_cycles(struct lcore *lcore, double total_cycles, double busy_cycles)
{
    if (lcore->total_cycles >= 0 && total_cycles > lcore->total_cycles &&
        busy_cycles >= lcore->busy_cycles)
        lcore->usage =
            100 * MIN(1, (busy_cycles - lcore->busy_cycles) / (total_cycles - lcore->total_cycles));
    lcore->total_cycles = total_cycles;
    lcore->busy_cycles = busy_cycles;
}

static bool is_count(const json_t *json)
{
    return json_is_real(json) && json_real_value(json) >= 0;
}

static int read_usage(struct telemetry *telemetry, const json_t *answer, struct error *err)
{
    const json_t *ids = json_at(answer, "lcore_ids"), *total = json_at(answer, "total_cycles"),
                 *busy = json_at(answer, "busy_cycles");

    if (json_is_null(answer))
        return error_set(err, ENOTSUP, "%s has no " USAGE_COMMAND ", which came with DPDK 23.03",
                         *telemetry->version ? telemetry->version : "it");
    if (!json_is_array(ids) || json_array_size(total) != json_array_size(ids) ||
        json_array_size(busy) != json_array_size(ids))
        return error_set(err, EBADMSG, "its answer is not three lists of one length");

    for (size_t i = 0; i < telemetry->count; i++)
        telemetry->lcores[i].usage = -1;
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const json_t *total_cycles = json_array_get(total, i),
                     *busy_cycles = json_array_get(busy, i);
        uint32_t id;
        if (!read_id(json_array_get(ids, i), &id) || !is_count(total_cycles) ||
            !is_count(busy_cycles))
            return error_set(err, EBADMSG, "its answer holds something other than ids and counts");
        struct lcore *lcore = find_lcore(telemetry, id);
        if (!lcore)
            return error_set(err, E2BIG, "it has more than the limit of %d lcores", MAX_LCORES);
        count_cycles(lcore, json_real_value(total_cycles), json_real_value(busy_cycles));
    }
    return telemetry->located == telemetry->count;
}

static void read_info(struct telemetry *telemetry, const json_t *answer)
{
    struct lcore *lcore = &telemetry->lcores[telemetry->located++];
    uint32_t cpu;

    JSON_EACH (json_at(answer, "cpuset"), item)
        if (read_id(item, &cpu))
            cpus_add(&lcore->cpus, cpu);
}

int telemetry_receive(struct telemetry *telemetry, struct error *err)
{
    static char text[MAX_MESSAGE_BYTES];
    enum awaited awaited = telemetry->awaited;

    ssize_t bytes = recv(telemetry->fd, text, sizeof text, MSG_DONTWAIT | MSG_TRUNC);
    if (bytes < 0 && errno == EAGAIN)
        return 0;
    if (bytes <= 0)
        return error_set(err, ECONNRESET, "it closed the connection");
    if (awaited == AWAIT_NOTHING)
        return error_set(err, EPROTO, "it sent a message that was not asked for");
    if (bytes > MAX_MESSAGE_BYTES)
        return error_set(err, EMSGSIZE, "it sent more than the limit of %d bytes",
                         MAX_MESSAGE_BYTES);

    AUTO_JSON json_t *message = json_loadb(text, (size_t)bytes, JSON_DECODE_INT_AS_REAL, NULL);
    if (!json_is_object(message))
        return error_set(err, EBADMSG, "it sent something other than a JSON object");

    telemetry->awaited = AWAIT_NOTHING;
    if (awaited == AWAIT_USAGE)
        return read_usage(telemetry, json_object_get(message, USAGE_COMMAND), err);
    if (awaited == AWAIT_INFO)
        read_info(telemetry, json_object_get(message, INFO_COMMAND));
    else
        TEXT_COPY(telemetry->version, json_text(message, "version"));
    return 0;
}

/*
 * An lcore's id is its CPU's id under `-l`, but not under `--lcores`. An lcore without a cpuset is
 * taken to run on any of the pod's CPUs, unless every lcore's id is one of those CPUs.
 */
double telemetry_usage(const struct telemetry *telemetry, const struct cpus *pod_cpus, uint32_t cpu)
{
    bool ids_are_cpus = true;
    double usage = -1;

    for (size_t i = 0; i < telemetry->count; i++)
        ids_are_cpus &= cpus_has(pod_cpus, telemetry->lcores[i].id);
    for (size_t i = 0; i < telemetry->count; i++) {
        const struct lcore *lcore = &telemetry->lcores[i];
        if (cpus_has(&lcore->cpus, cpu) ||
            (cpus_empty(&lcore->cpus) && (!ids_are_cpus || lcore->id == cpu)))
            usage = MAX(usage, lcore->usage);
    }
    return usage;
}
