/*
 * Kernel files that are read in every period stay open, since opening one costs several times as
 * much as reading it. The kernel keeps a page for each, so those that fall out of use are closed.
 */
#pragma once

#include "wattle/text.h"

/* Starts zeroed. */
struct open_files {
    struct open_file *items; /* by key */
    size_t count;
};

/* Replaces `out` by the file's content. Returns -ENOENT once the file has gone. */
int open_files_read(struct open_files *files, int directory_fd, const char *path,
                    struct buffer *out);

/* Closes those that have not been read since the last call. */
void open_files_sweep(struct open_files *files);
void open_files_free(struct open_files *files);
