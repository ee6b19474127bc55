/* Preloaded into a daemon, it makes one library function fail while a shared file names it. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zmq.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* Mapped before the first fork, so that it is still there inside the sandboxes. */
static struct control {
    char fault[32];
    _Atomic unsigned strikes;
} * control;

__attribute__((constructor)) static void map_control(void)
{
    const char *path = getenv("SHORTAGE_FILE");
    int fd = path ? open(path, O_RDWR) : -1;

    control = REAL(mmap)(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
}

static bool strikes(const char *fault, int code)
{
    if (!control || strcmp(control->fault, fault) != 0)
        return false;
    control->strikes++;
    errno = code;
    return true;
}

pid_t fork(void)
{
    return strikes("fork", ENOMEM) ? -1 : REAL(fork)();
}

/* Only for a section's header. A slot's mapping counts as an allocation, whose failure aborts. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    return (flags & MAP_SHARED) && offset == 0 && strikes("mmap", ENOMEM)
               ? MAP_FAILED
               : REAL(mmap)(address, bytes, protection, flags, fd, offset);
}

/* How a worker receives a descriptor from the broker. */
ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    ssize_t bytes = REAL(recvmsg)(fd, message, flags);
    return strikes("recvmsg", EMFILE) ? -1 : bytes;
}

/* A worker calls it once, before it first waits. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): as for mmap() */
int signalfd(int fd, const sigset_t *signals, int flags)
{
    if (strikes("hang", 0))
        for (;;)
            sleep(1);
    return strikes("signalfd", EMFILE) ? -1 : REAL(signalfd)(fd, signals, flags);
}

/* How a worker announces a section. The event is lost, and the worker does not notice. */
int zmq_send(void *socket, const void *data, size_t bytes, int flags)
{
    return strikes("zmq_send", 0) ? (int)bytes : REAL(zmq_send)(socket, data, bytes, flags);
}
