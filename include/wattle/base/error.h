/* Fallible functions return a negative errno and describe the cause here. */
#pragma once

#include <errno.h>

#include "wattle/base/base.h"

struct error {
    int code;
    char text[MESSAGE_BYTES];
};

/* Records a cause and returns -code. */
int error_set(struct error *err, int code, const char *format, ...) PRINTF(3, 4);

/* The same, followed by the system's words for `code`. */
int error_system(struct error *err, int code, const char *format, ...) PRINTF(3, 4);

/* Prepends context to the recorded cause and returns its negative code. */
int error_wrap(struct error *err, const char *format, ...) PRINTF(2, 3);

/* Whether an errno means that memory or descriptors ran out, which may pass. */
bool error_is_shortage(int code);

/* The N of a cause that starts "line N: ", else 0. `*cause`, unless NULL, gets the rest. */
uint32_t error_line(const struct error *err, const char **cause);
