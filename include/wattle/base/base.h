/* What every file needs: limits, scoped cleanup, allocation and clocks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

/* Input past these limits is refused. */
enum {
    MAX_CPUS = 4096,
    MAX_ZONES = 1024,
    MAX_PROFILES = 256,
    MAX_PODS = 1024,
    MAX_SCHEDULE_ENTRIES = 256,
    MAX_DOCUMENT_BYTES = 8 << 20,
    MAX_NESTING = 64,

    /* Three bytes of text can become a mapping of 240, so a limit on bytes is not enough. */
    MAX_OBJECT_VALUES = 250000,
    MAX_FILE_COLLECTIONS = 500000,
};

#define TOO_LARGE "larger than the limit of 8 MiB"
#define TOO_DEEP "nesting is deeper than the limit of 64"
#define TOO_MANY_VALUES "more than the limit of 250000 values"
#define TOO_MANY_COLLECTIONS "more than the limit of 500000 mappings, lists and anchors"

/* Buffer sizes, with the terminating NUL. */
enum {
    NAME_BYTES = 254, /* a DNS subdomain: objects, nodes */
    LABEL_BYTES = 64, /* a DNS label: namespaces, containers */
    UID_BYTES = 40,
    VALUE_BYTES = 24, /* the content of one control file */
    MESSAGE_BYTES = 640,
};

#define NEVER_MS INT64_MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* MIN, MAX and CLAMP evaluate each argument once, unlike those of <sys/param.h>. */
#undef MIN
#undef MAX
#define MIN(a, b) PICK(a, <, b, __COUNTER__)
#define MAX(a, b) PICK(a, >, b, __COUNTER__)
#define PICK(a, op, b, unique) PICK_AS(a, op, b, unique)
#define PICK_AS(a, op, b, unique)                                                \
    ({                                                                           \
        if (0)                                                                   \
            (void)((a)op(b)); /* for the compiler's warning about mixed signs */ \
        __typeof__((a) + (b)) a_##unique = (a), b_##unique = (b);                \
        a_##unique op b_##unique ? a_##unique : b_##unique;                      \
    })
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF(text, first) __attribute__((format(printf, text, first)))

#define AUTO_FREE __attribute__((cleanup(free_pointer)))
#define AUTO_CLOSE __attribute__((cleanup(close_if_open)))

void free_pointer(void *pointer);
void close_if_open(int *fd);

/* Moves a descriptor out of a scoped variable. */
int take_fd(int *fd);

/* Whether a new descriptor can stay open and still leave enough for other work. */
bool can_spare_fd(int fd);

/*
 * Allocation never fails: a process that is out of memory aborts, and the supervisor starts a
 * new one. Every state that matters is in the table or the journal.
 */
void *check_alloc(void *allocated) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t item_bytes) __attribute__((returns_nonnull));

int64_t monotonic_us(void);
int64_t monotonic_ms(void);
int64_t wall_clock_ms(void);
int64_t wall_clock_s(void);

/* `first_ms`, doubled for each earlier attempt, up to `limit_ms`. */
int64_t backoff_ms(unsigned attempts, int64_t first_ms, int64_t limit_ms);

uint64_t random_u64(void);

/* A random time between half of `ms` and all of it. */
int64_t jitter_ms(int64_t ms);

void sleep_ms(int64_t ms);
