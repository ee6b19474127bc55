/*
 * Finds pods' cgroups. The kubelet's two drivers name them so, below its --cgroup-root:
 *
 *   kubepods/[QOS/]podUID
 *   [ROOT-]kubepods.slice/[[ROOT-]kubepods-QOS.slice/][ROOT-]kubepods-[QOS-]podUID.slice
 *
 * Under systemd the dashes of the uid become underscores.
 */
#include "wattle/cgroup/cgroups.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SEARCH_DEPTH = 3,
    SEARCH_PERIOD_MS = 60000,
};

struct search {
    struct cgroups *cgroups;
    unsigned depth; /* levels left */
};

void cgroups_init(struct cgroups *cgroups, int root_fd)
{
    *cgroups =
        (struct cgroups){ .root_fd = root_fd, .cpu_fd = -1, .cpuset_fd = -1, .memory_fd = -1 };
}

static void forget_pods(struct cgroups *cgroups)
{
    while (cgroups->count)
        free(cgroups->pods[--cgroups->count].path);
}

static void forget_layout(struct cgroups *cgroups)
{
    for (size_t i = 0; i < MAX_KUBELET_ROOTS; i++) {
        free(cgroups->roots[i]);
        cgroups->roots[i] = NULL;
    }
    close_if_open(&cgroups->cpu_fd);
    close_if_open(&cgroups->cpuset_fd);
    close_if_open(&cgroups->memory_fd);
}

void cgroups_free(struct cgroups *cgroups)
{
    forget_pods(cgroups);
    forget_layout(cgroups);
    free(cgroups->pods);
    fd_cache_free(&cgroups->files);
    buffer_free(&cgroups->text);
}

void cgroup_each_child(const struct cgroups *cgroups, const char *path, cgroup_visit_fn *visit,
                       void *context)
{
    AUTO_CLOSE int fd = openat(cgroups->cpu_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);

    if (!directory)
        return;
    take_fd(&fd);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (entry->d_type != DT_DIR || *entry->d_name == '.')
            continue;
        AUTO_FREE char *child = text_format("%s/%s", path, entry->d_name);
        visit(child, context);
    }
    closedir(directory);
}

uint64_t cgroup_fingerprint(const struct cgroups *cgroups, const char *path)
{
    return directory_fingerprint(cgroups->cpu_fd, path);
}

static void find_roots(const char *path, void *context)
{
    const struct search *search = context;
    char **roots = search->cgroups->roots;
    size_t used = 0;

    if (!text_ends_with(path, "/kubepods") && !text_ends_with(path, "kubepods.slice")) {
        if (search->depth > 1)
            cgroup_each_child(search->cgroups, path, find_roots,
                              &(struct search){ search->cgroups, search->depth - 1 });
        return;
    }
    while (used < MAX_KUBELET_ROOTS && roots[used] && !text_equal(roots[used], path))
        used++;
    if (used < MAX_KUBELET_ROOTS && !roots[used])
        roots[used] = text_format("%s", path);
}

static int open_directory(int parent_fd, const char *path)
{
    return openat(parent_fd, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* A hybrid system has its controllers in cgroup v1, so it is treated as v1. */
static void open_hierarchies(struct cgroups *cgroups)
{
    AUTO_CLOSE int top_fd = open_directory(cgroups->root_fd, CGROUP_DIRECTORY);

    cgroups->cpu_fd = open_directory(top_fd, "cpu,cpuacct");
    if (cgroups->cpu_fd < 0)
        cgroups->cpu_fd = open_directory(top_fd, "cpuacct");
    cgroups->unified = cgroups->cpu_fd < 0;
    if (cgroups->unified)
        cgroups->cpu_fd = open_directory(top_fd, ".");
    cgroups->cpuset_fd = open_directory(top_fd, cgroups->unified ? "." : "cpuset");
    cgroups->memory_fd = open_directory(top_fd, cgroups->unified ? "." : "memory");
}

static bool read_uid(const char *name, char uid[UID_BYTES])
{
    bool slice = text_ends_with(name, ".slice");
    const char *dash = slice ? strrchr(name, '-') : NULL;
    const char *start = text_after(dash ? dash + 1 : name, "pod");
    size_t length = start ? strlen(start) - (slice ? strlen(".slice") : 0) : 0;

    if (length == 0 || length >= UID_BYTES)
        return false;
    text_copy(uid, length + 1, start);
    for (char *at = uid; slice && (at = strchr(at, '_'));)
        *at = '-';
    return true;
}

static void find_pods(const char *path, void *context)
{
    const struct search *search = context;
    struct cgroups *cgroups = search->cgroups;
    struct pod_cgroup pod = { 0 };

    if (!read_uid(strrchr(path, '/') + 1, pod.uid)) {
        if (search->depth > 1)
            cgroup_each_child(cgroups, path, find_pods,
                              &(struct search){ cgroups, search->depth - 1 });
        return;
    }
    if (cgroups->count == cgroups->capacity) {
        cgroups->capacity += cgroups->capacity / 2 + 16;
        cgroups->pods = check_alloc(reallocarray(cgroups->pods, cgroups->capacity, sizeof pod));
    }
    pod.path = text_format("%s", path);
    cgroups->pods[cgroups->count++] = pod;
}

void cgroups_scan(struct cgroups *cgroups)
{
    /* kubepods is usually at the top. A deeper search is costly, so it runs once a period. */
    bool thorough = cgroups->count == 0 && monotonic_ms() >= cgroups->search_at_ms;

    if (cgroups->count == 0) {
        if (thorough || !cgroups->roots[0]) {
            forget_layout(cgroups);
            open_hierarchies(cgroups);
        }
        if (thorough)
            cgroups->search_at_ms = monotonic_ms() + SEARCH_PERIOD_MS;
        cgroup_each_child(cgroups, ".", find_roots,
                          &(struct search){ cgroups, thorough ? SEARCH_DEPTH : 1 });
    }

    fd_cache_sweep(&cgroups->files);
    forget_pods(cgroups);
    for (size_t i = 0; i < MAX_KUBELET_ROOTS && cgroups->roots[i]; i++)
        cgroup_each_child(cgroups, cgroups->roots[i], find_pods, &(struct search){ cgroups, 2 });
    if (cgroups->count > 1)
        qsort(cgroups->pods, cgroups->count, sizeof *cgroups->pods, text_compare);
}

const char *cgroups_find(const struct cgroups *cgroups, const char *local_uid)
{
    const struct pod_cgroup *pod =
        cgroups->count
            ? bsearch(local_uid, cgroups->pods, cgroups->count, sizeof *cgroups->pods, text_compare)
            : NULL;
    return pod ? pod->path : NULL;
}
