/* sysfs reports a refused value as an error of write() itself, so this file uses no stdio. */
#include "host.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wattle/base/simulated.h"
#include "wattle/machine/control.h"

int host_open(struct host *host, const struct options *options, struct error *err)
{
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;

    *host = (struct host){ -1, -1, options, .open_controls = xcalloc(1, sizeof(struct fd_cache)) };
    if ((host->root_fd = open(options->host_root, flags)) < 0 ||
        (host->cpu_fd = openat(host->root_fd, CPU_DIRECTORY, flags)) < 0)
        return error_system(err, errno, "open " CPU_DIRECTORY " in %s", options->host_root);
    return 0;
}

void host_close(struct host *host)
{
    close_if_open(&host->root_fd);
    close_if_open(&host->cpu_fd);
    fd_cache_free(host->open_controls);
    free(host->open_controls);
}

struct sysfs_path sysfs_path(const char *format, ...)
{
    struct sysfs_path path;
    va_list arguments;
    va_start(arguments, format);
    text_vprint(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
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

int sysfs_reread(const struct host *host, int directory_fd, const char *path, char out[VALUE_BYTES])
{
    AUTO_BUFFER struct buffer text = { 0 };
    int result = fd_cache_read(host->open_controls, directory_fd, path, &text);

    out[0] = '\0';
    if (result == 0 && text.length > 0)
        text_copy(out, MIN(strcspn(text.data, "\n") + 1, (size_t)VALUE_BYTES), text.data);
    return result;
}

bool sysfs_exists(int directory_fd, const char *path)
{
    return fstatat(directory_fd, path, &(struct stat){ 0 }, 0) == 0;
}

int64_t sysfs_number(int directory_fd, const char *path)
{
    char text[VALUE_BYTES];
    const char *end = text;
    uint64_t number;

    int result = sysfs_read(directory_fd, path, text, sizeof text);
    if (result < 0)
        return result;
    return text_scan_number(&end, INT64_MAX, &number) && !*end ? (int64_t)number : -EINVAL;
}

uint32_t sysfs_u32(int directory_fd, const char *path, uint32_t otherwise)
{
    int64_t number = sysfs_number(directory_fd, path);
    return number >= 0 && number <= UINT32_MAX ? (uint32_t)number : otherwise;
}

int sysfs_write(int directory_fd, const char *path, const char *value)
{
    char line[VALUE_BYTES + 1];
    size_t length = strnlen(value, VALUE_BYTES - 1);

    memcpy(line, value, length);
    line[length++] = '\n';

    AUTO_CLOSE int fd = openat(directory_fd, path, O_WRONLY | O_CLOEXEC);
    ssize_t wrote = fd < 0 || simulated_drop_tail(fd, length) < 0 ? -1 : write(fd, line, length);
    if (wrote < 0)
        return -errno;
    return (size_t)wrote == length ? 0 : -EIO;
}

uint64_t sysfs_listing_fingerprint(int directory_fd, const char *path)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandirat(directory_fd, path, &entries, NULL, NULL);
    uint64_t sum = 0;

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        sum += text_hash(entry->d_name) ^ entry->d_ino;
    }
    return sum;
}

uint32_t cpu_topology_id(const struct host *host, uint32_t cpu, const char *file)
{
    return sysfs_u32(host->cpu_fd, sysfs_path("cpu%u/topology/%s", cpu, file).text, 0);
}
