/* The machine's files, and reads and writes of single sysfs attributes. */
#pragma once

#include "wattle/base/cpus.h"
#include "wattle/base/error.h"
#include "wattle/base/fd_cache.h"
#include "wattle/model/options.h"

enum { CPU_LIST_BYTES = 4 * MAX_CPUS };

struct host {
    int root_fd, cpu_fd; /* --host-root, and CPU_DIRECTORY in it */
    const struct options *options;
    struct fd_cache *open_controls;
    struct cpus quiet_cpus; /* the plan's: no periodic read may interrupt them */
};

int host_open(struct host *host, const struct options *options, struct error *err);
void host_close(struct host *host);

struct sysfs_path {
    char text[112];
};

struct sysfs_path sysfs_path(const char *format, ...) PRINTF(1, 2);

/* The first line of a file, trimmed. On failure, `out` is empty. */
int sysfs_read(int directory_fd, const char *path, char *out, size_t out_bytes);

/* The same for a short file that is read in every period, and therefore kept open. */
int sysfs_reread(const struct host *host, int directory_fd, const char *path,
                 char out[VALUE_BYTES]);

bool sysfs_exists(int directory_fd, const char *path);

/* The file's whole number, or a negative errno. */
int64_t sysfs_number(int directory_fd, const char *path);

/* The file's number, or `otherwise` if the file is missing or holds something else. */
uint32_t sysfs_u32(int directory_fd, const char *path, uint32_t otherwise);
int sysfs_write(int directory_fd, const char *path, const char *value);

/* A number that changes with the names in a directory, and with the files behind them. */
uint64_t sysfs_listing_fingerprint(int directory_fd, const char *path);

/* A number in cpuN/topology; 0 if the file is missing. */
uint32_t cpu_topology_id(const struct host *host, uint32_t cpu, const char *file);
