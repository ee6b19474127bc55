/* Forks a worker, and leaves it only what its row in workers.def grants. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "manager/sandbox/sandbox.h"
#include "supervisor.h"
#include "wattle/base/log.h"

enum { MAX_KEPT_FDS = 5 + MAX_SECTIONS + MAX_OUTPUTS };

/* A worker that writes to hardware holds the locks, so that no new agent starts beside it. */
static size_t list_kept_descriptors(const struct supervisor *supervisor,
                                    const struct worker *worker, int kept[MAX_KEPT_FDS])
{
    const struct table *table = &supervisor->table;
    size_t count = 0;

    kept[count++] = worker->broker_fd;
    kept[count++] = worker->sockets.out_fd;
    kept[count++] = worker->sockets.in_fd;
    if (worker->spec->may.control_hardware) {
        kept[count++] = supervisor->lock_fd;
        kept[count++] = supervisor->shared_lock_fd;
    }
    for (const struct section *section = table->sections;
         section < table->sections + table->section_count; section++) {
        if (section->writer == worker->member)
            kept[count++] = section->write_fd;
        if (section->writer == worker->member || table_may_read(table, worker->member, section))
            kept[count++] = section->read_fd;
    }
    return count;
}

static int compare_descriptors(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

/* Also those that the supervisor inherited. Listing /proc/self/fd would cost an inode each. */
static void close_other_descriptors(const struct supervisor *supervisor,
                                    const struct worker *worker)
{
    int kept[MAX_KEPT_FDS], next = STDERR_FILENO + 1;
    size_t count = list_kept_descriptors(supervisor, worker, kept);

    qsort(kept, count, sizeof *kept, compare_descriptors);
    for (size_t i = 0; i < count; i++)
        for (; next <= kept[i]; next++)
            if (next != kept[i])
                close(next);
    closefrom(next);
}

static void reset_signals(void)
{
    sigset_t wakeup;

    /* Terminals and service managers signal the whole group; only the supervisor acts on that. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    sigemptyset(&wakeup);
    sigaddset(&wakeup, SIGUSR1);
    sigprocmask(SIG_SETMASK, &wakeup, NULL);
}

static int confine(struct supervisor *supervisor, struct worker *worker, pid_t parent,
                   struct error *err)
{
    struct privileges may = worker->spec->may;

    if (table_disown_others(&supervisor->table, worker->member, err) < 0 ||
        table_claim(&supervisor->table, worker->member, err) < 0)
        return -err->code;
    close_other_descriptors(supervisor, worker);

    if (worker->spec->adjust)
        worker->spec->adjust(&may, worker->options);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return error_system(err, errno, "set no_new_privs");
    if (sandbox_restrict_files(&may, worker->options, err) < 0 ||
        sandbox_drop_privileges(&may, worker->options, worker->member, err) < 0)
        return -err->code;

    /* A change of uid clears the parent-death signal, so it is set afterwards. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    return sandbox_filter_syscalls(&may, worker->options, err);
}

static _Noreturn void become_worker(struct supervisor *supervisor, unsigned member, int channel_fd,
                                    pid_t parent)
{
    const struct child *child = &supervisor->children[member];
    struct worker worker = {
        .spec = child->spec,
        .options = supervisor->options,
        .table = &supervisor->table,
        .member = member,
        .replica = child->replica,
        .replicas = child->replicas,
        .broker_fd = channel_fd,
        .sockets = child->sockets,
    };
    struct error err;

    prctl(PR_SET_NAME, child->spec->name);
    log_identify(supervisor->table.members[member].name);
    reset_signals();
    if (confine(supervisor, &worker, parent, &err) < 0) {
        log_error("cannot enter the sandbox: %s", err.text);
        _exit(worker_exit_status(&worker, &err));
    }
    _exit(worker_run(&worker));
}

int spawn(struct supervisor *supervisor, unsigned member, struct error *err)
{
    struct child *child = &supervisor->children[member];
    pid_t parent = getpid();
    int channel[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) < 0)
        return error_system(err, errno, "socketpair");
    AUTO_CLOSE int ours = channel[0];
    AUTO_CLOSE int theirs = channel[1];

    pid_t pid = fork();
    if (pid < 0)
        return error_system(err, errno, "fork");
    if (pid == 0)
        become_worker(supervisor, member, theirs, parent);
    child->pid = pid;
    child->channel_fd = take_fd(&ours);
    return 0;
}
