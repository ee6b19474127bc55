#include "wattle/base/fd_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wattle/base/simulated.h"

/* Further files are opened for each read. */
enum {
    MAX_OPEN_FILES = 768,     /* well within the usual limit of 1,024 descriptors */
    MAX_PAGE_BYTES = 3 << 20, /* the kernel keeps a page for each, and a page may have 64 KiB */
};

struct open_file {
    uint64_t key;
    int fd;
    bool used, of_kernel;
};

/* The kernel makes these files in one piece, so a short read is their end. */
static int read_whole(int fd, struct buffer *out)
{
    char chunk[4096];
    ssize_t got;

    buffer_clear(out);
    do {
        got = pread(fd, chunk, sizeof chunk, (off_t)out->length);
        if (got < 0)
            return errno == ENODEV ? -ENOENT : -errno; /* removed since it was opened */
        buffer_add(out, chunk, (size_t)got);
    } while (got == sizeof chunk && out->length <= MAX_DOCUMENT_BYTES);
    return got == sizeof chunk ? -EFBIG : 0;
}

/* The index of the key, or the index at which to insert it. */
static size_t position_of(const struct fd_cache *files, uint64_t key)
{
    size_t low = 0;

    for (size_t high = files->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (files->items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int fd_cache_read(struct fd_cache *files, int directory_fd, const char *path, struct buffer *out)
{
    if (!files->items)
        files->items = xcalloc(MAX_OPEN_FILES, sizeof *files->items);

    uint64_t key = text_hash(path) + (uint64_t)directory_fd;
    struct open_file *file = &files->items[position_of(files, key)];
    struct open_file *end = &files->items[files->count];
    bool known = file < end && file->key == key;

    if (known && read_whole(file->fd, out) == 0 &&
        !simulated_is_removed(file->fd, &file->of_kernel)) {
        file->used = true;
        return 0;
    }

    AUTO_CLOSE int fd = openat(directory_fd, path, O_RDONLY | O_CLOEXEC);
    int result = fd < 0 ? -errno : read_whole(fd, out);
    bool is_full = files->count == MAX_OPEN_FILES ||
                   (files->count + 1) * (size_t)getpagesize() > MAX_PAGE_BYTES;
    if (result < 0 || (!known && is_full) || !can_spare_fd(fd))
        return result;
    if (known) {
        close(file->fd);
    } else {
        memmove(file + 1, file, (size_t)(end - file) * sizeof *file);
        files->count++;
    }
    *file = (struct open_file){ key, take_fd(&fd), .used = true };
    return 0;
}

void fd_cache_sweep(struct fd_cache *files)
{
    size_t kept = 0;

    for (size_t i = 0; i < files->count; i++) {
        struct open_file file = files->items[i];
        if (file.used)
            files->items[kept++] = (struct open_file){ file.key, file.fd, false, file.of_kernel };
        else
            close(file.fd);
    }
    files->count = kept;
}

void fd_cache_free(struct fd_cache *files)
{
    while (files->count)
        close(files->items[--files->count].fd);
    free(files->items);
    files->items = NULL;
}

uint64_t directory_fingerprint(int parent_fd, const char *path)
{
    struct stat directory;

    /* A directory has a link from each directory in it. */
    return fstatat(parent_fd, path, &directory, 0) < 0
               ? 0
               : (uint64_t)directory.st_ino << 16 ^ directory.st_nlink;
}
