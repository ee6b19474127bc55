/* What pods and the machine use, from /proc and cgroups of either version and driver. */
#pragma once

#include "wattle/base/cpus.h"
#include "wattle/base/fd_cache.h"

#define CGROUP_DIRECTORY "sys/fs/cgroup"
#define STAT_FILE "proc/stat"
#define MEMINFO_FILE "proc/meminfo"

enum { MAX_KUBELET_ROOTS = 8 };

struct pod_cgroup {
    char uid[UID_BYTES]; /* as pod_local_uid() gives it */
    char *path;          /* within each hierarchy */
};

struct cgroups {
    struct pod_cgroup *pods; /* by uid */
    size_t count;

    /* Private */
    size_t capacity;
    int root_fd, cpu_fd, cpuset_fd, memory_fd;
    bool unified;
    char *roots[MAX_KUBELET_ROOTS];
    int64_t search_at_ms;
    struct fd_cache files;
    struct buffer text;
};

/* `root_fd` is the host's root, and is borrowed. Nothing is read yet. */
void cgroups_init(struct cgroups *cgroups, int root_fd);
void cgroups_free(struct cgroups *cgroups);

/*
 * Lists the pods' cgroups anew, which takes a few directory reads. Earlier paths are freed, and
 * files that have not been read since the last scan are closed.
 */
void cgroups_scan(struct cgroups *cgroups);

/* The path of a pod's cgroup as of the last scan, or NULL. */
const char *cgroups_find(const struct cgroups *cgroups, const char *local_uid);

/* Visits the cgroups directly below `path`: for a pod, its containers and its sandbox. */
typedef void cgroup_visit_fn(const char *path, void *context);
void cgroup_each_child(const struct cgroups *cgroups, const char *path, cgroup_visit_fn *visit,
                       void *context);

/* Changes with the number of cgroups below `path`, but not if one replaces another. */
uint64_t cgroup_fingerprint(const struct cgroups *cgroups, const char *path);

/*
 * Each of these reads one file, and covers the cgroup with all that is or was below it. They
 * return -ENOENT once the cgroup has gone, and -EINVAL if the file cannot be parsed.
 */
int cgroup_cpu_ns(struct cgroups *cgroups, const char *path, uint64_t *out);

/* The same time for each CPU id below `count`. Only v1 keeps it; v2 gives -ENOTSUP. */
int cgroup_percpu_ns(struct cgroups *cgroups, const char *path, uint64_t *out, uint32_t count);

/* Anonymous memory, which leaves out the page cache. */
int cgroup_rss_bytes(struct cgroups *cgroups, const char *path, uint64_t *out);

/* The CPUs that a cgroup may use. The kubelet confines containers, but not their pod. */
int cgroup_cpus(struct cgroups *cgroups, const char *path, struct cpus *out);

/* The number in any file below the host's root, read through the cache of open files. */
int host_number(struct cgroups *cgroups, const char *path, uint64_t *out);

/* For each CPU id below `count`, the time that it has spent neither idle nor stolen. */
int host_busy_ns(int root_fd, uint64_t *out, uint32_t count, struct cpus *online);
int host_memory_bytes(int root_fd, uint64_t *out);
