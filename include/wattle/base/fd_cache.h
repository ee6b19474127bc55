/*
 * Kernel files that are read in every period stay open, since opening one costs several times as
 * much as reading it. The kernel keeps a page for each, so those that fall out of use are closed.
 */
#pragma once

#include "wattle/base/text.h"

/* Starts zeroed. */
struct fd_cache {
    struct open_file *items; /* by key */
    size_t count;
};

/* Replaces `out` by the file's content. Returns -ENOENT once the file has gone. */
int fd_cache_read(struct fd_cache *files, int directory_fd, const char *path, struct buffer *out);

/* Closes the files that have not been read since the last call. */
void fd_cache_sweep(struct fd_cache *files);
void fd_cache_free(struct fd_cache *files);

/* Changes when a directory is replaced, or the number of directories in it changes. */
uint64_t directory_fingerprint(int parent_fd, const char *path);
