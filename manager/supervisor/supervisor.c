/* Starts the workers, replaces those that die or stall, and winds up in good order. */
#include "supervisor.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "manager/cli/command_line.h"
#include "manager/sandbox/sandbox.h"
#include "wattle/base/footprint.h"
#include "wattle/base/log.h"

enum {
    LOCK_RETRY_MS = 100,
    FIRST_RESTART_MS = 10,
    LAST_RESTART_MS = 2000,
    STABLE_MS = 5000, /* a worker that lived this long starts again at once */
    CRASH_LOOP = 8,   /* shorter lives in a row, after which the daemon is not ready */

    /* Counted in checks and not in time, so that pausing the whole machine stalls nobody. */
    CHECK_MS = HEARTBEAT_MS,
    SILENT_CHECKS = 3,
    RESTING_CHECK_MS = 3 * CHECK_MS, /* while every worker sleeps, until one is heard from */

    STOP_POLL_MS = 5,
    STOP_WITHIN_MS = 8000,
};

struct run {
    struct supervisor supervisor;
    int signal_fd;
    int64_t check_at_ms, stop_by_ms; /* the latter is NEVER_MS until a signal comes */
    int64_t settle_at_ms;
    struct lifecycle_row lifecycle;
    bool announced, misconfigured;
};

#define CHILDREN(run, member)                                                               \
    for (unsigned member = SUPERVISOR + 1; (member) < (run)->supervisor.table.member_count; \
         (member)++)

static const char *name_of(const struct run *run, unsigned member)
{
    return run->supervisor.table.members[member].name;
}

/* Returns whether one of them asked us to stop. */
static bool read_signals(int signal_fd)
{
    struct signalfd_siginfo signal;
    bool stop = false;

    while (read(signal_fd, &signal, sizeof signal) == sizeof signal)
        stop |= signal.ssi_signo != SIGCHLD;
    return stop;
}

/* Returns 1 if a signal came first. */
static int await_lock(struct run *run, struct error *err)
{
    for (bool told = false;; told = true) {
        int result = run_dir_open(&run->supervisor, err);
        if (result != -EWOULDBLOCK)
            return result;
        if (!told)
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
    child->has_leftovers = spec->feature && storage_has(supervisor, spec);
    if (spec->may.serve &&
        (child->listener_fd = listener_open(daemon_address(spec, supervisor->options), err)) < 0)
        return error_wrap(err, "--%s-addr", spec->name);
    return bus_listen(&member, &child->sockets, err);
}

/* The signal stands in for an event on the bus. */
static void wake_children(const struct run *run)
{
    CHILDREN (run, member)
        if (run->supervisor.children[member].pid)
            kill(run->supervisor.children[member].pid, SIGUSR1);
}

static void announce(struct run *run)
{
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_BUFFER struct buffer bytes = { 0 };
    struct error err;

    *ROW_ADD(&rows, lifecycle) = run->lifecycle;
    rows_encode(&rows, ROWS(lifecycle), &bytes);
    run->announced = section_publish(&run->supervisor.table.sections[0], &bytes, &err) == 0;
    wake_children(run);
}

static bool is_crash_looping(const struct child *child)
{
    return child->crashes >= CRASH_LOOP &&
           (!child->pid || monotonic_ms() - child->started_ms < STABLE_MS);
}

/* The worker of a feature does not count, because the others do their work without it. */
static void update_fault(struct run *run)
{
    const struct section *unpublished = table_unpublished(&run->supervisor.table);
    char fault[sizeof run->lifecycle.fault] = "";

    if (unpublished)
        TEXT_PRINT(fault, "the section %s cannot be published; the log says why",
                   unpublished->name);
    CHILDREN (run, member) {
        const struct child *child = &run->supervisor.children[member];
        if (!child->spec->feature && is_crash_looping(child))
            TEXT_PRINT(fault, "the worker %s keeps dying; the log says why", name_of(run, member));
    }
    if (text_equal(fault, run->lifecycle.fault))
        return;
    memcpy(run->lifecycle.fault, fault, sizeof fault);
    announce(run);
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
    announce(run); /* twice, so that both slots have their pages before the directory can fill */
    announce(run);

    for (size_t i = 0; i < daemon->worker_count; i++)
        for (unsigned replica = 0; replica < replicas[i]; replica++)
            if (add_worker(supervisor, &daemon->workers[i], replica, replicas[i], err) < 0)
                return -err->code;
    return 0;
}

/* Returns when the next one is due. */
static int64_t start_children(struct run *run)
{
    int64_t next_ms = NEVER_MS;
    struct error err;

    CHILDREN (run, member) {
        struct child *child = &run->supervisor.children[member];
        if (table_dormant(&run->supervisor.table, member))
            continue;
        if (!child->pid && monotonic_ms() >= child->start_at_ms) {
            child->started_ms = monotonic_ms();
            child->start_at_ms = child->started_ms + LAST_RESTART_MS;
            child->silent_checks = 0;
            child->stopped = false;
            child->inherited_heartbeats =
                table_worker_status(&run->supervisor.table, member)->heartbeats;
            if (spawn(&run->supervisor, member, &err) < 0)
                log_error("cannot start %s: %s", name_of(run, member), err.text);
        }
        if (!child->pid)
            next_ms = MIN(next_ms, child->start_at_ms);
    }
    return next_ms;
}

static void on_child_exit(struct run *run, unsigned member, int status)
{
    struct child *child = &run->supervisor.children[member];

    child->pid = 0;
    broker_forget(child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_MISCONFIGURED && !child->spec->feature) {
        run->misconfigured = true;
        return;
    }

    if (monotonic_ms() - child->started_ms >= STABLE_MS)
        child->crashes = 0;
    child->start_at_ms =
        monotonic_ms() +
        (child->crashes ? backoff_ms(child->crashes - 1, FIRST_RESTART_MS, LAST_RESTART_MS) : 0);
    child->crashes++;
    run->supervisor.table.sections[0].header->restarts[member]++;
    if (WIFSIGNALED(status))
        log_warning("%s was ended by signal %d (%s); starting it again", name_of(run, member),
                    WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        log_warning("%s exited with status %d; starting it again", name_of(run, member),
                    WEXITSTATUS(status));
}

static void reap(struct run *run)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        CHILDREN (run, member) {
            struct child *child = &run->supervisor.children[member];
            if (child->pid != pid)
                continue;
            child->stopped = WIFSTOPPED(status);
            if (WIFEXITED(status) || WIFSIGNALED(status))
                on_child_exit(run, member, status);
        }
    }
}

/* The heartbeat is here, so that a worker with nothing to do need not wake to show it. */
static void check_progress(struct run *run)
{
    bool all_resting = true;

    CHILDREN (run, member) {
        struct child *child = &run->supervisor.children[member];
        const struct table *table = &run->supervisor.table;
        const struct worker_status *worker_status = table_worker_status(table, member);
        bool behind = !child->spec->on_demand &&
                      worker_status->observed_generation != table_input_generation(table, member);
        uint64_t heartbeats = worker_status->heartbeats;
        bool asleep = heartbeats != child->inherited_heartbeats &&
                      monotonic_ms() < worker_status->asleep_until_ms;
        bool resting = asleep && !behind && !child->stopped;

        if (child->pid && behind)
            kill(child->pid, SIGUSR1);
        child->silent_checks =
            heartbeats == child->heartbeats && !resting ? child->silent_checks + 1 : 0;
        child->heartbeats = heartbeats;
        all_resting &= resting || !child->pid;
        if (child->pid && child->silent_checks >= SILENT_CHECKS) {
            log_warning("%s has stopped making progress; replacing it", name_of(run, member));
            kill(child->pid, SIGKILL);
        }
    }
    run->check_at_ms = monotonic_ms() + (all_resting ? RESTING_CHECK_MS : CHECK_MS);
}

static void begin_stopping(struct run *run)
{
    const struct supervisor *supervisor = &run->supervisor;

    log_info("stopping");
    run->stop_by_ms = monotonic_ms() + STOP_WITHIN_MS;
    run->lifecycle.stopping = true;
    run->lifecycle.restoring =
        supervisor->daemon->tunes_node && text_equal(supervisor->options->on_exit, "restore");
    announce(run);

    /* There is no time to wait for the usual checks on one that somebody has stopped. */
    CHILDREN (run, member)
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

/* Whether every worker has dealt with the news, and with all that the others made of it. */
static bool at_rest(const struct run *run)
{
    const struct table *table = &run->supervisor.table;
    uint64_t before = sum_of_generations(table);

    CHILDREN (run, member)
        if (!table_settled(table, member))
            return false;
    return run->announced && sum_of_generations(table) == before;
}

static void wait_and_serve(struct run *run, int64_t deadline_ms)
{
    struct supervisor *supervisor = &run->supervisor;
    struct pollfd fds[MAX_MEMBERS] = { [SUPERVISOR] = { run->signal_fd, POLLIN, 0 } };
    int64_t left_ms = deadline_ms - monotonic_ms();

    CHILDREN (run, member)
        fds[member] = (struct pollfd){ supervisor->children[member].channel_fd, POLLIN, 0 };
    if (poll(fds, supervisor->table.member_count, (int)MAX(left_ms, 0)) > 0)
        run->check_at_ms = MIN(run->check_at_ms, monotonic_ms() + CHECK_MS);

    CHILDREN (run, member)
        if (fds[member].revents)
            broker_serve(supervisor, &supervisor->children[member]);
    if (fds[SUPERVISOR].revents) {
        if (read_signals(run->signal_fd) && !run->lifecycle.stopping)
            begin_stopping(run);
        reap(run);
    }
}

static int shut_down(struct run *run)
{
    struct supervisor *supervisor = &run->supervisor;
    const struct table *table = &supervisor->table;
    int status = run->misconfigured ? EXIT_UNABLE : EXIT_SUCCESS;
    bool retired = false, undone = run->announced;

    CHILDREN (run, member) {
        const struct worker_spec *spec = supervisor->children[member].spec;
        retired |= spec->may.control_hardware && table_worker_status(table, member)->node_released;
        if (spec->may.control_hardware || (spec->may.ask & MAY_ASK(RUNTIME)))
            undone &= table_settled(table, member);
    }
    if (run->lifecycle.restoring && !undone) {
        log_error("not everything could be restored; `wattle restore` tries the hardware again, "
                  "and an agent with pinning off the containers");
        status = EXIT_FAILURE;
    }
    CHILDREN (run, member) {
        pid_t pid = supervisor->children[member].pid;
        if (pid && kill(pid, SIGKILL) == 0)
            waitpid(pid, NULL, 0);
        broker_forget(&supervisor->children[member]);
    }

    /* No agent is coming back to this node, so leave nothing on its disk. */
    for (size_t i = 0; retired && undone && i < supervisor->daemon->worker_count; i++)
        storage_erase(supervisor, &supervisor->daemon->workers[i]);
    return status;
}

static int take_over_signals(struct error *err)
{
    static const int handled[] = { SIGCHLD, SIGTERM, SIGINT, SIGHUP };
    sigset_t set;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, the kernel would reap for us */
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
    run->settle_at_ms = monotonic_ms() + FOOTPRINT_SETTLE_MS;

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
    while (!run->misconfigured && monotonic_ms() < run->stop_by_ms) {
        update_fault(run);
        if (features_update(&run->supervisor))
            wake_children(run);
        else if (run->lifecycle.stopping && at_rest(run))
            break;
        int64_t start_ms = start_children(run);
        footprint_settle(&run->settle_at_ms);
        if (monotonic_ms() >= run->check_at_ms)
            check_progress(run);
        int64_t due_ms = MIN(run->check_at_ms, MIN(start_ms, run->settle_at_ms));
        wait_and_serve(run, run->lifecycle.stopping ? monotonic_ms() + STOP_POLL_MS : due_ms);
    }
    return shut_down(run);
}
