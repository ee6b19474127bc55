#include "wattle/base/base.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "wattle/base/log.h"

void free_pointer(void *pointer)
{
    free(*(void **)pointer);
}

void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(take_fd(fd));
}

int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* The kernel hands out the lowest free number, so the highest ones stay free. */
bool can_spare_fd(int fd)
{
    enum { RESERVED_FDS = 64 };
    struct rlimit limit;

    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd + RESERVED_FDS < limit.rlim_cur;
}

void *check_alloc(void *allocated)
{
    if (!allocated) {
        log_error("out of memory");
        abort();
    }
    return allocated;
}

void *xcalloc(size_t count, size_t item_bytes)
{
    return check_alloc(calloc(MAX(count, 1), item_bytes));
}

int64_t monotonic_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t monotonic_ms(void)
{
    return monotonic_us() / 1000;
}

int64_t wall_clock_ms(void)
{
    /* time() reads a coarse clock, which may still be in the last second when a timer fires. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t wall_clock_s(void)
{
    return wall_clock_ms() / 1000;
}

int64_t backoff_ms(unsigned attempts, int64_t first_ms, int64_t limit_ms)
{
    return MIN(first_ms << MIN(attempts, 24), limit_ms);
}

uint64_t random_u64(void)
{
    uint64_t random;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
        random = (uint64_t)monotonic_us(); /* so early in boot that there is no entropy */
    return random;
}

int64_t jitter_ms(int64_t ms)
{
    return ms - (uint32_t)random_u64() % (ms / 2 + 1);
}

void sleep_ms(int64_t ms)
{
    struct timespec left = { .tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000 };
    while (nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}
