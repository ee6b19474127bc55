/* Reads and writes single attributes. Errors come from write() itself, so there is no stdio. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wattle/machine/control.h"

int host_open(struct host *host, const struct options *options, struct error *err)
{
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;

    *host = (struct host){ open(options->host_root, flags), -1, options->allow_msr };
    if (host->root_fd < 0 || (host->cpu_fd = openat(host->root_fd, CPU_DIRECTORY, flags)) < 0)
        return error_system(err, errno, "open " CPU_DIRECTORY " in %s", options->host_root);
    return 0;
}

void host_close(struct host *host)
{
    close_if_open(&host->root_fd);
    close_if_open(&host->cpu_fd);
}

int sysfs_read(int directory_fd, const char *path, char *out, size_t out_bytes)
{
    AUTO_CLOSE int fd = openat(directory_fd, path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, out, out_bytes - 1);

    out[MAX(got, 0)] = '\0';
    if (got < 0)
        return -errno;
    size_t length = strcspn(out, "\n");
    while (length > 0 && out[length - 1] == ' ')
        length--;
    text_copy(out, length + 1, out);
    return 0;
}

int sysfs_read_number(int directory_fd, const char *path, uint64_t *out)
{
    char text[VALUE_BYTES];
    const char *end = text;

    *out = 0;
    int result = sysfs_read(directory_fd, path, text, sizeof text);
    if (result < 0 || (text_scan_number(&end, INT64_MAX, out) && !*end))
        return result;
    *out = 0;
    return -EINVAL;
}

int sysfs_write(int directory_fd, const char *path, const char *value)
{
    char line[VALUE_BYTES + 1];
    size_t length = strnlen(value, VALUE_BYTES - 1);
    struct stat file;

    memcpy(line, value, length);
    line[length++] = '\n';

    AUTO_CLOSE int fd = openat(directory_fd, path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &file) < 0)
        return -errno;

    /* sysfs has no blocks. An ordinary file standing in for it would keep a longer tail. */
    if (file.st_blocks > 0 && (size_t)file.st_size > length && ftruncate(fd, 0) < 0)
        return -errno;
    ssize_t wrote = write(fd, line, length);
    if (wrote < 0)
        return -errno;
    return (size_t)wrote == length ? 0 : -EIO;
}
