#include "wattle/worker/worker.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "wattle/base/log.h"
#include "wattle/model/pod.h"
#include "wattle/worker/broker.h"
#include "wattle/worker/reconcile.h"

enum {
    LONGEST_SLEEP_MS = 300000,

    /* So long after its start, or after a large piece of work, a worker gives free memory back. */
    TRIM_AFTER_START_MS = 3000,
    TRIM_AFTER_WORK_MS = 15000,
    LARGE_WORK_US = 1000,
};

row_mask worker_spec_writes(const struct worker_spec *spec)
{
    row_mask types = 0;

    for (size_t i = 0; i < MAX_OUTPUTS; i++)
        types |= spec->writes[i];
    return types;
}

static unsigned output_section(const struct worker *worker, unsigned output)
{
    return worker->table->members[worker->member].first_section + output;
}

static bool is_input(const struct worker *worker, unsigned section, row_mask types)
{
    const struct section *candidate = &worker->table->sections[section];
    return table_is_input(worker->table, worker->member, candidate) && (candidate->types & types);
}

/*
 * Returns the types that the worker reads in the section, if any of them changed. A section that
 * fails its checks leaves the last good copy.
 */
static row_mask update_copy(struct worker *worker, unsigned index)
{
    struct section *section = &worker->table->sections[index];
    struct section_copy *copy = &worker->copies[index];
    row_mask changed = section->types & worker->table->members[worker->member].reads;
    struct unneeded unneeded = { section->types & ~changed, copy->documents };
    AUTO_BUFFER struct buffer fresh = { 0 };
    bool is_first = !copy->valid;
    struct error err;

    if (section->header->generation == copy->generation)
        return 0;
    if (section_read(section, unneeded, &fresh, &copy->generation, &err) < 0) {
        log_error("%s; keeping its last good rows", err.text);
        return 0;
    }
    copy->valid = true;
    if (section->types & ALL_OBJECTS) {
        if (is_first)
            copy->documents = xcalloc(1, sizeof *copy->documents);
        worker->has_news |=
            documents_update(copy->documents, &fresh, worker->spec->excerpts) || is_first;
    } else {
        struct buffer old = copy->bytes;
        copy->bytes = fresh;
        fresh = old;
        changed = is_first || !buffer_equal(&old, &copy->bytes) ? changed : 0;
        worker->has_news |= changed != 0;
    }
    return changed;
}

row_mask worker_refresh(struct worker *worker)
{
    const struct table *table = worker->table;
    row_mask changed = 0;

    worker->generation = 1;
    for (unsigned i = 0; i < table->section_count; i++) {
        if (!is_input(worker, i, ALL_ROWS))
            continue;
        changed |= update_copy(worker, i);
        worker->generation += worker->copies[i].generation;
    }

    rows_clear(&worker->view, changed);
    for (unsigned i = 0; i < table->section_count; i++) {
        const struct section_copy *copy = &worker->copies[i];
        if (is_input(worker, i, changed) && copy->documents)
            documents_append(copy->documents, changed, &worker->view);
        else if (is_input(worker, i, changed))
            rows_decode(&copy->bytes, changed & ~ROWS(request), &worker->view);
    }
    rows_sort_objects(&worker->view, changed);
    if (changed & ROWS(grant))
        grants_merge(&worker->view);
    return changed;
}

struct buffer worker_request_texts(const struct worker *worker)
{
    struct buffer texts = { 0 };

    for (unsigned i = 0; i < worker->table->section_count; i++)
        if (is_input(worker, i, ROWS(request)))
            rows_find_texts(&worker->copies[i].bytes, ROW_request, &texts);
    return texts;
}

bool worker_has(const struct worker *worker, row_mask types)
{
    for (unsigned i = 0; i < worker->table->section_count; i++)
        if (is_input(worker, i, types) && !worker->copies[i].valid)
            return false;
    return true;
}

bool worker_inputs_settled(const struct worker *worker, row_mask types)
{
    const struct table *table = worker->table;

    for (unsigned i = 0; i < table->section_count; i++)
        if (is_input(worker, i, types) && !table_settled(table, table->sections[i].writer))
            return false;
    return worker->generation == table_input_generation(table, worker->member);
}

static char *problem_text(const struct problem_row *problem)
{
    return *problem->origin.name
               ? text_format("%s: %s", origin_text(&problem->origin).text, problem->message)
               : text_format("%s", problem->message);
}

static void log_new_problems(const struct rows *old, const struct buffer *after)
{
    AUTO_ROWS struct rows new = { 0 };
    AUTO_JSON json_t *logged = json_object();

    rows_decode(after, ROWS(problem), &new);
    ROW_EACH (old, problem, problem) {
        AUTO_FREE char *text = problem_text(problem);
        json_object_set_new_nocheck(logged, text, json_true());
    }
    ROW_EACH (&new, problem, problem) {
        AUTO_FREE char *text = problem_text(problem);
        if (!json_object_get(logged, text))
            log_write(problem->severity == SEVERITY_ERROR ? LOG_LEVEL_ERROR : LOG_LEVEL_WARNING,
                      "%s", text);
    }
}

/* Records whether an output's latest version was refused. Returns whether that has changed. */
static bool record_unpublished(struct worker *worker, unsigned output, bool unpublished)
{
    struct worker_status *status = table_worker_status(worker->table, worker->member);
    uint64_t bit = UINT64_C(1) << output;

    if (((status->unpublished & bit) != 0) == unpublished)
        return false;
    status->unpublished ^= bit;
    broker_ask(worker->broker_fd, BROKER_NUDGE, 0, "");
    return true;
}

static void read_output(const struct worker *worker, unsigned output, row_mask types,
                        struct rows *out)
{
    struct section *section = &worker->table->sections[output_section(worker, output)];
    AUTO_BUFFER struct buffer bytes = { 0 };

    if ((section->types & types) &&
        section_read(section, (struct unneeded){ .types = ~types }, &bytes, &(uint64_t){ 0 },
                     &(struct error){ 0 }) == 0)
        rows_decode(&bytes, types, out);
}

/* `whole` is the same bytes, if they may hold structs, which are checked first. Else it is NULL. */
static bool publish(struct worker *worker, unsigned output, struct pieces bytes,
                    const struct buffer *whole)
{
    unsigned index = output_section(worker, output);
    struct section *section = &worker->table->sections[index];
    AUTO_ROWS struct rows before = { 0 };
    struct error err;

    if (section_holds(section, bytes)) {
        record_unpublished(worker, output, false);
        return true;
    }
    read_output(worker, output, ROWS(problem), &before);
    if ((whole && rows_check(whole, section->types, &err) < 0) ||
        section_publish(section, bytes, &err) < 0) {
        if (record_unpublished(worker, output, true))
            log_error("cannot publish: %s", err.text);
        return false;
    }
    if (whole && (section->types & ROWS(problem)))
        log_new_problems(&before, whole);
    worker->copies[index].unannounced = true;
    record_unpublished(worker, output, false);
    return true;
}

bool worker_publish_bytes(struct worker *worker, unsigned output, const struct buffer *bytes)
{
    return publish(worker, output, ONE_PIECE(bytes), bytes);
}

bool worker_publish_texts(struct worker *worker, unsigned output, enum kind kind,
                          const json_t *texts)
{
    struct pieces bytes = rows_encode_in_place(kind, texts);
    bool published = publish(worker, output, bytes, NULL);

    free(bytes.items);
    return published;
}

bool worker_publish(struct worker *worker, unsigned output, const struct rows *rows)
{
    AUTO_BUFFER struct buffer bytes = { 0 };
    rows_encode(rows, worker->spec->writes[output], &bytes);
    return worker_publish_bytes(worker, output, &bytes);
}

uint64_t worker_generation(const struct worker *worker, unsigned output)
{
    return worker->table->sections[output_section(worker, output)].header->generation;
}

void worker_read_own_output(const struct worker *worker, unsigned output, struct rows *out)
{
    read_output(worker, output, ALL_ROWS, out);
}

void worker_demand(struct worker *worker, unsigned features)
{
    uint64_t demand = features | DEMAND_STATED;
    if (atomic_exchange(&table_worker_status(worker->table, worker->member)->demand, demand) !=
        demand)
        broker_ask(worker->broker_fd, BROKER_NUDGE, 0, "");
}

void worker_account(struct worker *worker, int64_t began_us)
{
    struct worker_status *status = table_worker_status(worker->table, worker->member);
    status->passes++;
    status->busy_us += (uint64_t)(monotonic_us() - began_us);
}

void worker_finish(struct worker *worker)
{
    table_worker_status(worker->table, worker->member)->reconciled_generation = worker->generation;
}

/* Marks a section's readers that are to be woken: all of them, or those that get no event. */
static void mark_readers(const struct table *table, unsigned index, bool all,
                         bool marks[MAX_MEMBERS])
{
    const struct section *section = &table->sections[index];

    for (unsigned reader = SUPERVISOR + 1; reader < table->member_count; reader++)
        marks[reader] |= table_is_input(table, reader, section) && !table_dormant(table, reader) &&
                         !table->members[reader].on_demand &&
                         (all || !bus_reaches(table, section, reader));
}

static void wake_marked(const struct worker *worker, const bool marks[MAX_MEMBERS])
{
    for (unsigned reader = 0; reader < worker->table->member_count; reader++)
        if (marks[reader])
            broker_wake(worker->broker_fd, reader);
}

void worker_announce(struct worker *worker)
{
    bool marks[MAX_MEMBERS] = { false };

    for (unsigned i = 0; i < worker->table->section_count; i++) {
        if (!worker->copies[i].unannounced)
            continue;
        worker->copies[i].unannounced = false;
        if (worker->bus.context)
            bus_announce(&worker->bus, i);
        mark_readers(worker->table, i, false, marks);
    }
    wake_marked(worker, marks);
}

int worker_leave_standby(struct worker *worker, struct error *err)
{
    bool marks[MAX_MEMBERS] = { false };

    if (bus_open(&worker->bus, worker->table, worker->member, &worker->sockets, err) < 0)
        return -err->code;
    table_worker_status(worker->table, worker->member)->has_left_standby = true;

    /* Its readers connect to it when they wake. */
    for (unsigned i = 0; i < worker->table->members[worker->member].sections; i++)
        mark_readers(worker->table, output_section(worker, i), true, marks);
    wake_marked(worker, marks);
    return 0;
}

/* Returns when to call again. */
static int64_t trim_if_due(struct worker *worker)
{
    int64_t now_us = monotonic_us();

    if (now_us / 1000 >= worker->trim_at_ms) {
        worker->trim_at_ms = NEVER_MS;
        malloc_trim(0);
        for (unsigned i = 0; i < worker->table->members[worker->member].sections; i++)
            section_trim(&worker->table->sections[output_section(worker, i)]);
    } else if (now_us - worker->woke_us >= LARGE_WORK_US) {
        worker->trim_at_ms = MIN(worker->trim_at_ms, now_us / 1000 + TRIM_AFTER_WORK_MS);
    }
    return worker->trim_at_ms;
}

void worker_wait(struct worker *worker, struct pollfd *fds, size_t count, int64_t deadline_ms)
{
    struct pollfd all[BUS_MAX_OTHER_FDS] = { { .fd = worker->signal_fd, .events = POLLIN } };
    struct signalfd_siginfo signal;
    struct worker_status *status = table_worker_status(worker->table, worker->member);

    worker_announce(worker);
    deadline_ms = MIN(deadline_ms, trim_if_due(worker));

    int64_t now_ms = monotonic_ms();
    int timeout_ms = (int)CLAMP(deadline_ms - now_ms, 0, LONGEST_SLEEP_MS);
    status->observed_generation = worker->generation;
    status->asleep_until_ms = now_ms + timeout_ms;
    status->heartbeats++;

    count = MIN(count, COUNT_OF(all) - 1);
    for (size_t i = 0; i < count; i++)
        all[1 + i] = fds[i];
    if (worker->bus.context)
        bus_poll(&worker->bus, all, 1 + count, timeout_ms);
    else
        poll(all, 1 + count, timeout_ms);
    status->asleep_until_ms = 0;
    worker->woke_us = monotonic_us();
    for (size_t i = 0; i < count; i++)
        fds[i] = all[1 + i];

    while (all[0].revents && read(worker->signal_fd, &signal, sizeof signal) > 0)
        continue;
}

int worker_open_host_root(const struct worker *worker, struct error *err)
{
    int fd = broker_ask(worker->broker_fd, BROKER_HOST_ROOT, 0, "");
    return fd < 0 ? error_system(err, -fd, "open %s", worker->options->host_root) : fd;
}

bool worker_stopping(const struct worker *worker)
{
    const struct lifecycle_row *lifecycle = ROW_FIRST(&worker->view, lifecycle);
    return lifecycle && lifecycle->stopping;
}

bool worker_restoring(const struct worker *worker)
{
    const struct lifecycle_row *lifecycle = ROW_FIRST(&worker->view, lifecycle);
    return lifecycle && lifecycle->restoring;
}

const struct settings_row *worker_settings(const struct worker *worker)
{
    static const struct settings_row off = { .origin.kind = KIND_POWER_NODE };
    const struct settings_row *settings = ROW_FIRST(&worker->view, settings);
    return settings && !worker_restoring(worker) ? settings : &off;
}

static int start(struct worker *worker, struct error *err)
{
    /* The supervisor, which is not on the bus, wakes a worker with this signal. */
    sigset_t wakeup;
    sigemptyset(&wakeup);
    sigaddset(&wakeup, SIGUSR1);
    worker->trim_at_ms = monotonic_ms() + TRIM_AFTER_START_MS;
    worker->signal_fd = signalfd(-1, &wakeup, SFD_NONBLOCK | SFD_CLOEXEC);
    if (worker->signal_fd < 0)
        return error_system(err, errno, "signalfd");

    /* ZeroMQ's buffers stay mostly unused, so they must not get the pages that the sandbox used. */
    malloc_trim(0);
    if (!worker->spec->on_demand && !table_on_standby(worker->table, worker->member) &&
        bus_open(&worker->bus, worker->table, worker->member, &worker->sockets, err) < 0)
        return -err->code;
    return (worker->spec->reconcile ? reconcile_main : worker->spec->main)(worker, err);
}

int worker_run(struct worker *worker)
{
    struct error err = { 0 };

    /* A worker returns only if it cannot start, or has found that the daemon must not go on. */
    start(worker, &err);
    log_error("%s", err.text);
    return worker_exit_status(worker, &err);
}

int worker_exit_status(const struct worker *worker, const struct error *err)
{
    bool has_run = table_worker_status(worker->table, worker->member)->heartbeats > 0;
    bool may_pass = error_is_shortage(err->code) || (has_run && err->code != ENOTRECOVERABLE);

    return may_pass ? EXIT_FAILURE : EXIT_MISCONFIGURED;
}

struct ratelimit kubelet_ratelimit(const struct options *options)
{
    return (struct ratelimit){ INT64_C(1000000) / options->kubelet_max_rate, options->kubelet_burst,
                               0 };
}

const char *why_not_applied(const struct rows *view)
{
    const struct lifecycle_row *lifecycle = ROW_FIRST(view, lifecycle);
    const struct outcome_row *outcome = ROW_FIRST(view, outcome);
    const struct kubelet_row *kubelet = ROW_FIRST(view, kubelet);

    if (lifecycle && *lifecycle->fault)
        return lifecycle->fault;
    if ((outcome && outcome->phase == PHASE_HOLDING) || (kubelet && kubelet->silent))
        return "waiting for the kubelet to say which CPUs the pods hold";
    return outcome && outcome->failed_controls ? "some controls could not be set" : NULL;
}
