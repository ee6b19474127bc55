/* The workers' processes: starts them, and replaces one that has died or stalled. */
#include <signal.h>
#include <sys/wait.h>

#include "manager/broker/broker.h"
#include "supervisor.h"
#include "wattle/base/log.h"

enum {
    FIRST_RESTART_MS = 10,
    LAST_RESTART_MS = 2000,
    STABLE_MS = 5000, /* a worker that lived this long is restarted at once */
    CRASH_LOOP = 8,   /* so many shorter lives in a row are a crash loop */

    /* A stall is counted in checks, so that pausing the whole machine does not look like one. */
    SILENT_CHECKS = 3,
};

void child_wake(const struct supervisor *supervisor, unsigned member)
{
    if (member < supervisor->table.member_count && supervisor->children[member].pid)
        kill(supervisor->children[member].pid, SIGUSR1);
}

void children_wake(const struct supervisor *supervisor)
{
    CHILDREN (supervisor, member)
        child_wake(supervisor, member);
}

int64_t children_start(struct supervisor *supervisor)
{
    int64_t next_ms = NEVER_MS;
    struct error err;

    CHILDREN (supervisor, member) {
        struct child *child = &supervisor->children[member];
        if (table_dormant(&supervisor->table, member))
            continue;
        if (!child->pid && monotonic_ms() >= child->start_at_ms) {
            child->started_ms = monotonic_ms();
            child->start_at_ms = child->started_ms + LAST_RESTART_MS;
            child->silent_checks = 0;
            child->stopped = false;
            child->inherited_heartbeats =
                table_worker_status(&supervisor->table, member)->heartbeats;
            if (spawn(supervisor, member, &err) < 0)
                log_error("cannot start %s: %s", supervisor->table.members[member].name, err.text);
        }
        if (!child->pid)
            next_ms = MIN(next_ms, child->start_at_ms);
    }
    return next_ms;
}

static void on_child_exit(struct supervisor *supervisor, unsigned member, int status)
{
    struct child *child = &supervisor->children[member];

    child->pid = 0;
    broker_forget(child);
    children_wake(supervisor); /* it may have died before it could have them woken */
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_MISCONFIGURED && !child->spec->feature) {
        supervisor->misconfigured = true;
        return;
    }

    if (monotonic_ms() - child->started_ms >= STABLE_MS)
        child->crashes = 0;
    child->start_at_ms =
        monotonic_ms() +
        (child->crashes ? backoff_ms(child->crashes - 1, FIRST_RESTART_MS, LAST_RESTART_MS) : 0);
    child->crashes++;
    supervisor->table.sections[0].header->restarts[member]++;
    if (WIFSIGNALED(status))
        log_warning("%s was ended by signal %d (%s); starting it again",
                    supervisor->table.members[member].name, WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
    else
        log_warning("%s exited with status %d; starting it again",
                    supervisor->table.members[member].name, WEXITSTATUS(status));
}

void children_reap(struct supervisor *supervisor)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        CHILDREN (supervisor, member) {
            struct child *child = &supervisor->children[member];
            if (child->pid != pid)
                continue;
            child->stopped = WIFSTOPPED(status);
            if (WIFEXITED(status) || WIFSIGNALED(status))
                on_child_exit(supervisor, member, status);
        }
    }
}

void children_check_progress(struct supervisor *supervisor)
{
    CHILDREN (supervisor, member) {
        struct child *child = &supervisor->children[member];
        const struct table *table = &supervisor->table;
        const struct worker_status *status = table_worker_status(table, member);
        bool behind = !child->spec->on_demand &&
                      status->observed_generation != table_input_generation(table, member);
        uint64_t heartbeats = status->heartbeats;
        bool asleep =
            heartbeats != child->inherited_heartbeats && monotonic_ms() < status->asleep_until_ms;
        bool resting = asleep && !behind && !child->stopped;

        if (behind)
            child_wake(supervisor, member);
        child->silent_checks =
            heartbeats == child->heartbeats && !resting ? child->silent_checks + 1 : 0;
        child->heartbeats = heartbeats;
        if (child->pid && child->silent_checks >= SILENT_CHECKS) {
            log_warning("%s has stopped making progress; replacing it",
                        supervisor->table.members[member].name);
            kill(child->pid, SIGKILL);
        }
    }
}

bool child_is_crash_looping(const struct child *child)
{
    return child->crashes >= CRASH_LOOP &&
           (!child->pid || monotonic_ms() - child->started_ms < STABLE_MS);
}
