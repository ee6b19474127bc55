/* The supervisor's main loop: sets up the table, serves the workers, and shuts down in order. */
#include "supervisor.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "manager/broker/broker.h"
#include "manager/cli/command_line.h"
#include "manager/sandbox/sandbox.h"
#include "wattle/base/log.h"

enum {
    LOCK_RETRY_MS = 100,
    STOP_POLL_MS = 5,
    STOP_WITHIN_MS = 8000,
};

struct run {
    struct supervisor supervisor;
    int signal_fd;
    int64_t check_at_ms, stop_by_ms; /* the latter is NEVER_MS until a signal comes */
    struct lifecycle_row lifecycle;
    bool published; /* `lifecycle` is in the table */
};

/* Returns whether any of the pending signals asks the daemon to stop. */
static bool read_signals(int signal_fd)
{
    struct signalfd_siginfo signal;
    bool stop = false;

    while (read(signal_fd, &signal, sizeof signal) == sizeof signal)
        stop |= signal.ssi_signo != SIGCHLD;
    return stop;
}

/* Returns 1 if a signal to stop came before the lock. */
static int await_lock(struct run *run, struct error *err)
{
    for (bool logged = false;; logged = true) {
        int result = run_dir_open(&run->supervisor, err);
        if (result != -EWOULDBLOCK)
            return result;
        if (!logged)
            log_warning("%s; waiting for it", err->text);
        poll(&(struct pollfd){ run->signal_fd, POLLIN, 0 }, 1, LOCK_RETRY_MS);
        if (read_signals(run->signal_fd))
            return 1;
    }
}

static int add_worker(struct supervisor *supervisor, const struct worker_spec *spec,
                      unsigned replica, unsigned replicas, struct error *err)
{
    struct member member = {
        .reads = spec->reads | ROWS(lifecycle),
        .subjects = spec->subjects ? spec->subjects | ROWS(lifecycle) : 0,
        .no_connect = spec->may.control_hardware,
        .on_demand = spec->on_demand,
        .feature = spec->feature,
    };

    TEXT_PRINT(member.name, replica ? "%s.%u" : "%s", spec->name, replica);
    if (table_join(&supervisor->table, supervisor->table_fd, &member, spec->writes,
                   supervisor->daemon->document_bytes, err) < 0)
        return -err->code;

    struct child *child = &supervisor->children[supervisor->table.member_count - 1];
    *child = (struct child){ spec, replica, replicas, .channel_fd = -1 };
    child->has_leftovers = spec->feature && state_files_exist(supervisor, spec);
    if (spec->may.serve &&
        (child->listener_fd = listener_open(daemon_address(spec, supervisor->options), err)) < 0)
        return error_wrap(err, "--%s-addr", spec->name);
    return bus_listen(&member, &child->sockets, err);
}

static void publish_lifecycle(struct run *run)
{
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_BUFFER struct buffer bytes = { 0 };
    struct error err;

    *ROW_ADD(&rows, lifecycle) = run->lifecycle;
    rows_encode(&rows, ROWS(lifecycle), &bytes);
    run->published =
        section_publish(&run->supervisor.table.sections[0], ONE_PIECE(&bytes), &err) == 0;
    children_wake(&run->supervisor);
}

/* A feature's worker does not count, because the other workers can do their jobs without it. */
static void update_fault(struct run *run)
{
    const struct section *unpublished = table_unpublished(&run->supervisor.table);
    char fault[sizeof run->lifecycle.fault] = "";

    if (unpublished)
        TEXT_PRINT(fault, "the section %s cannot be published; the log says why",
                   unpublished->name);
    CHILDREN (&run->supervisor, member) {
        const struct child *child = &run->supervisor.children[member];
        if (!child->spec->feature && child_is_crash_looping(child))
            TEXT_PRINT(fault, "the worker %s keeps dying; the log says why", child->spec->name);
    }
    if (text_equal(fault, run->lifecycle.fault))
        return;
    memcpy(run->lifecycle.fault, fault, sizeof fault);
    publish_lifecycle(run);
}

static int prepare(struct run *run, const unsigned *replicas, struct error *err)
{
    static const row_mask outputs[MAX_OUTPUTS] = { ROWS(lifecycle) };
    struct supervisor *supervisor = &run->supervisor;
    const struct daemon *daemon = supervisor->daemon;

    if (table_join(&supervisor->table, supervisor->table_fd,
                   &(struct member){ .name = "supervisor" }, outputs, 0, err) < 0 ||
        table_claim(&supervisor->table, SUPERVISOR, err) < 0)
        return -err->code;

    /* Twice, so that both slots have their pages before the run directory can fill up. */
    publish_lifecycle(run);
    publish_lifecycle(run);

    for (size_t i = 0; i < daemon->worker_count; i++)
        for (unsigned replica = 0; replica < replicas[i]; replica++)
            if (add_worker(supervisor, &daemon->workers[i], replica, replicas[i], err) < 0)
                return -err->code;
    return 0;
}

static void begin_stopping(struct run *run)
{
    const struct supervisor *supervisor = &run->supervisor;

    log_info("stopping");
    run->stop_by_ms = monotonic_ms() + STOP_WITHIN_MS;
    run->lifecycle.stopping = true;
    run->lifecycle.restoring =
        supervisor->daemon->tunes_node && text_equal(supervisor->options->on_exit, "restore");
    publish_lifecycle(run);

    /* A worker that somebody has stopped would take the watchdog too long to replace. */
    CHILDREN (&run->supervisor, member)
        if (supervisor->children[member].pid)
            kill(supervisor->children[member].pid, SIGCONT);
}

static uint64_t sum_of_generations(const struct table *table)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < table->section_count; i++)
        sum += table->sections[i].header->generation;
    return sum;
}

/* True once every worker has processed the shutdown notice and all updates that followed. */
static bool at_rest(const struct run *run)
{
    const struct table *table = &run->supervisor.table;
    uint64_t before = sum_of_generations(table);

    CHILDREN (&run->supervisor, member)
        if (!table_settled(table, member))
            return false;
    return run->published && sum_of_generations(table) == before;
}

static void wait_and_serve(struct run *run, int64_t deadline_ms)
{
    struct supervisor *supervisor = &run->supervisor;
    struct pollfd fds[MAX_MEMBERS] = { [SUPERVISOR] = { run->signal_fd, POLLIN, 0 } };
    int64_t left_ms = deadline_ms - monotonic_ms();

    CHILDREN (&run->supervisor, member)
        fds[member] = (struct pollfd){ supervisor->children[member].channel_fd, POLLIN, 0 };
    poll(fds, supervisor->table.member_count, (int)MAX(left_ms, 0));

    CHILDREN (&run->supervisor, member)
        if (fds[member].revents)
            broker_serve(supervisor, &supervisor->children[member]);
    if (fds[SUPERVISOR].revents) {
        if (read_signals(run->signal_fd) && !run->lifecycle.stopping)
            begin_stopping(run);
        children_reap(supervisor);
    }
}

static int shut_down(struct run *run)
{
    struct supervisor *supervisor = &run->supervisor;
    const struct table *table = &supervisor->table;
    int status = run->supervisor.misconfigured ? EXIT_UNABLE : EXIT_SUCCESS;
    bool released = false, undone = run->published;

    CHILDREN (supervisor, member) {
        const struct worker_spec *spec = supervisor->children[member].spec;
        released |= spec->may.control_hardware && table_worker_status(table, member)->node_released;
        if (!spec->undo_hint || (run->published && table_settled(table, member)))
            continue;
        undone = false;
        if (run->lifecycle.restoring) {
            log_error("not everything could be restored; %s", spec->undo_hint);
            status = EXIT_FAILURE;
        }
    }
    CHILDREN (&run->supervisor, member) {
        pid_t pid = supervisor->children[member].pid;
        if (pid && kill(pid, SIGKILL) == 0)
            waitpid(pid, NULL, 0);
        broker_forget(&supervisor->children[member]);
    }

    /* No agent is coming back to this node, so leave nothing on its disk. */
    for (size_t i = 0; released && undone && i < supervisor->daemon->worker_count; i++)
        state_files_erase(supervisor, &supervisor->daemon->workers[i]);
    return status;
}

static int take_over_signals(struct error *err)
{
    static const int handled[] = { SIGCHLD, SIGTERM, SIGINT, SIGHUP };
    sigset_t set;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if SIGCHLD were ignored, the kernel would reap the workers */
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaddset(&set, handled[i]);
    int fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);

    /* Workers inherit the mask, and SIGUSR1 must not kill one that has only just been forked. */
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return fd < 0 ? error_system(err, errno, "signalfd") : fd;
}

int supervise(const struct daemon *daemon, const struct options *options)
{
    AUTO_FREE unsigned *replicas = xcalloc(daemon->worker_count, sizeof *replicas);
    AUTO_FREE struct run *run = xcalloc(1, sizeof *run);
    struct error err;

    run->supervisor.daemon = daemon;
    run->supervisor.options = options;
    run->supervisor.shared_lock_fd = run->supervisor.state_fd = run->supervisor.checkpoint_fd =
        -ENOENT;
    run->stop_by_ms = NEVER_MS;

    int result = daemon_select(daemon, options, replicas, &err);
    result = result < 0 ? result : (run->signal_fd = take_over_signals(&err));
    result = result < 0 ? result : await_lock(run, &err);
    result = result != 0 ? result : prepare(run, replicas, &err);
    if (result < 0)
        log_error("%s", err.text);
    if (result != 0)
        return result < 0 ? EXIT_UNABLE : EXIT_SUCCESS;

    log_info("wattle %s " WATTLE_VERSION " is starting", daemon->name);
    if (!sandbox_landlock_version())
        log_info("this kernel has no Landlock, so workers are confined by uid and seccomp only");
    while (!run->supervisor.misconfigured && monotonic_ms() < run->stop_by_ms) {
        update_fault(run);
        if (features_update(&run->supervisor))
            children_wake(&run->supervisor);
        else if (run->lifecycle.stopping && at_rest(run))
            break;
        int64_t start_ms = children_start(&run->supervisor);
        if (monotonic_ms() >= run->check_at_ms) {
            children_check_progress(&run->supervisor);
            run->check_at_ms = monotonic_ms() + HEARTBEAT_MS;
        }
        int64_t due_ms = MIN(run->check_at_ms, start_ms);
        wait_and_serve(run, run->lifecycle.stopping ? monotonic_ms() + STOP_POLL_MS : due_ms);
    }
    return shut_down(run);
}
