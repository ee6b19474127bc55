/* Ways to open things for a worker. None blocks. Each gives a descriptor or a negative errno. */
#pragma once

#include <fcntl.h>

#include "wattle/base/error.h"

#define READ_FLAGS (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
#define LOOK_FLAGS (O_PATH | O_NOFOLLOW | O_CLOEXEC)

/* For the result of a call that sets errno. */
int checked(int fd);

int open_below(const char *root, const char *path, int flags);

/* O_PATH, for a path that others control. -EXDEV if it could lead out of the directory. */
int open_beneath(const char *directory, const char *path);

/*
 * Both take the result of opening a socket's file with O_PATH, and close that. The second is for
 * a place that others control, and gives -EXDEV for what could be a link to a socket elsewhere.
 */
int connect_to(int looked_fd, int type);
int connect_untrusted(int looked_fd, int type);

int watch_directory(const char *directory, uint32_t events);
