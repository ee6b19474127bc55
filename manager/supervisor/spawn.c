/* Forks a worker, and leaves it only what its row in workers.def grants. */
#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "manager/sandbox/sandbox.h"
#include "supervisor.h"
#include "wattle/base/log.h"

static bool keeps(const struct supervisor *supervisor, const struct worker *worker, int fd)
{
    const struct member *member = &supervisor->table.members[worker->member];

    for (unsigned i = 0; i < member->sections; i++)
        if (supervisor->table.sections[member->first_section + i].write_fd == fd)
            return true;

    /* A worker that writes to hardware holds the locks, so that no new agent starts beside it. */
    return fd == worker->broker_fd || fd == worker->sockets.out_fd || fd == worker->sockets.in_fd ||
           ((fd == supervisor->lock_fd || fd == supervisor->shared_lock_fd) &&
            worker->spec->may.control_hardware);
}

/* Goes by /proc, so as to close the descriptors that the supervisor itself inherited too. */
static int close_other_descriptors(const struct supervisor *supervisor, const struct worker *worker,
                                   struct error *err)
{
    DIR *directory = opendir("/proc/self/fd");
    uint32_t fd;

    if (!directory)
        return error_system(err, errno, "list /proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (text_to_u32(entry->d_name, &fd) && fd > STDERR_FILENO && (int)fd != dirfd(directory) &&
            !keeps(supervisor, worker, (int)fd))
            close((int)fd);
    closedir(directory);
    return 0;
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

    if (table_disown_others(&supervisor->table, worker->member, supervisor->table_fd, err) < 0 ||
        table_claim(&supervisor->table, worker->member, err) < 0)
        return -err->code;
    if (close_other_descriptors(supervisor, worker, err) < 0)
        return -err->code;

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
