/*
 * seccomp: which system calls a worker may make. The rest fail with EPERM and do not kill, since
 * the libraries probe for what they can do without, and differ from release to release.
 */
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox.h"

/* By name, because no architecture has all of them. */
static const char everyone[] =
    /* memory, threads and signals */
    "brk munmap mremap madvise futex futex_time64 set_robust_list rseq exit exit_group "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall getpid gettid "
    "sched_yield sched_getaffinity sched_getparam sched_getscheduler "
    "sched_get_priority_min sched_get_priority_max "
    /* without this, qsort() takes memory to be short and sorts in place, far more slowly */
    "sysinfo "
    /* clocks and random numbers */
    "clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday getrandom "
    "timerfd_create timerfd_settime "
    /* descriptors that are already open */
    "read write writev lseek close fcntl fstat newfstatat statx fdatasync fallocate "
    "poll ppoll epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 signalfd4 "
    /* sockets that are already open */
    "accept accept4 recvfrom recvmsg sendto shutdown getsockopt setsockopt getsockname getpeername";

static const char unless_no_connect[] = "connect";

static const char for_network[] =
    "bind sendmmsg sendmsg socketpair pipe2 uname getuid geteuid getgid "
    "getegid ioctl access faccessat";

static const char for_folder[] = "dup getdents64";

static const char for_browsing[] = "dup getdents64 pread64 readlinkat faccessat faccessat2";

static const char for_serving[] = "sendmsg";

static const char for_hardware[] =
    "openat pread64 ftruncate readlinkat getdents64 renameat renameat2 unlinkat "
    "inotify_init1 inotify_add_watch";

static int allow_all(scmp_filter_ctx filter, const char *names)
{
    AUTO_FREE char *copy = text_format("%s", names);
    int result = 0;

    for (char *rest = copy, *name; result == 0 && (name = strsep(&rest, " "));) {
        int number = seccomp_syscall_resolve_name(name);
        if (number != __NR_SCMP_ERROR)
            result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0);
    }
    return result;
}

static int allow_backend(scmp_filter_ctx filter, const struct backend_access *access)
{
    int result = access->syscalls ? allow_all(filter, access->syscalls) : 0;

    for (size_t i = 0; result == 0 && i < COUNT_OF(access->ioctls) && access->ioctls[i]; i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(ioctl), 1,
                                  SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, access->ioctls[i]));
    return result;
}

static int add_rules(scmp_filter_ctx filter, const struct privileges *may)
{
    const struct {
        bool wanted;
        const char *names;
    } groups[] = {
        { true, everyone },
        { !may->control_hardware, unless_no_connect },
        { may->network, for_network },
        { may->folder, for_folder },
        { may->browse[0] != NULL, for_browsing },
        { may->serve, for_serving },
        { may->control_hardware, for_hardware },
    };

    /* Allowed only if (argument & mask) == value. */
    const struct {
        bool wanted;
        int call;
        unsigned argument;
        uint64_t mask, value;
    } conditions[] = {
        { true, SCMP_SYS(clone), 0, CLONE_THREAD, CLONE_THREAD },
        { true, SCMP_SYS(prctl), 0, UINT32_MAX, PR_SET_NAME },
        { true, SCMP_SYS(tgkill), 0, UINT32_MAX, (uint64_t)getpid() }, /* abort() */
        { true, SCMP_SYS(prlimit64), 2, UINT64_MAX, 0 },               /* getrlimit() */
        { true, SCMP_SYS(mmap), 2, may->network ? 0 : PROT_EXEC, 0 },  /* resolver modules */
        { true, SCMP_SYS(mprotect), 2, PROT_EXEC, 0 },
        { !may->control_hardware, SCMP_SYS(socket), 0, UINT32_MAX, AF_UNIX },
        { may->network || may->scrape, SCMP_SYS(socket), 0, UINT32_MAX, AF_INET },
        { may->network || may->scrape, SCMP_SYS(socket), 0, UINT32_MAX, AF_INET6 },
        { (may->network || may->time_zones || may->browse[0]) && !may->control_hardware,
          SCMP_SYS(openat), 2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY },
    };

    /* clone3's flags are out of a filter's sight. On ENOSYS, libc falls back to clone. */
    int result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);

    /* ZeroMQ's threads set their policy again and abort on failure, so fake success. */
    if (result == 0)
        result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), SCMP_SYS(sched_setscheduler), 0);

    for (size_t i = 0; result == 0 && i < COUNT_OF(groups); i++)
        if (groups[i].wanted)
            result = allow_all(filter, groups[i].names);
    for (size_t i = 0; result == 0 && i < COUNT_OF(conditions); i++)
        if (conditions[i].wanted)
            result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, conditions[i].call, 1,
                                      SCMP_CMP(conditions[i].argument, SCMP_CMP_MASKED_EQ,
                                               conditions[i].mask, conditions[i].value));
    return result;
}

int sandbox_filter_syscalls(const struct privileges *may, const struct options *options,
                            struct error *err)
{
    scmp_filter_ctx filter = check_alloc(seccomp_init(SCMP_ACT_ERRNO(EPERM)));

    int result = add_rules(filter, may);
    BACKENDS_EACH (options, backend)
        if (result == 0 && may->control_hardware)
            result = allow_backend(filter, &backend->access);
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    return result < 0 ? error_system(err, -result, "install the seccomp filter") : 0;
}
