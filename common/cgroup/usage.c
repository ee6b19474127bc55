/* Reads the kernel's accounts of CPU time and memory. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "wattle/cgroup/cgroups.h"

enum { NS_PER_S = 1000000000 };

static int read_file(int directory_fd, const char *path, struct buffer *out)
{
    AUTO_CLOSE int fd = openat(directory_fd, path, O_RDONLY | O_CLOEXEC);

    buffer_clear(out);
    return fd < 0 ? -errno : buffer_read(out, fd, MAX_DOCUMENT_BYTES);
}

static int read_attribute(struct cgroups *cgroups, int hierarchy_fd, const char *path,
                          const char *name)
{
    char whole[PATH_MAX];

    if (hierarchy_fd < 0)
        return -ENOENT;
    if (strlen(path) + 1 + strlen(name) >= sizeof whole)
        return -ENAMETOOLONG;
    stpcpy(stpcpy(stpcpy(whole, path), "/"), name);
    return fd_cache_read(&cgroups->files, hierarchy_fd, whole, &cgroups->text);
}

static bool next_number(const char **cursor, uint64_t limit, uint64_t *out)
{
    *cursor += strspn(*cursor, " ");
    return text_scan_number(cursor, limit, out);
}

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end ? end + 1 : NULL;
}

/* The number on the first line that starts with `key`, times `unit`. */
static int find_number(const struct buffer *text, const char *key, uint64_t unit, uint64_t *out)
{
    for (const char *line = buffer_text(text); line; line = next_line(line)) {
        const char *rest = text_after(line, key);
        if (rest && next_number(&rest, INT64_MAX / unit, out)) {
            *out *= unit;
            return 0;
        }
    }
    return -EINVAL;
}

int cgroup_cpu_ns(struct cgroups *cgroups, const char *path, uint64_t *out)
{
    bool v2 = cgroups->unified;
    int result = read_attribute(cgroups, cgroups->cpu_fd, path, v2 ? "cpu.stat" : "cpuacct.usage");
    return result < 0 ? result
                      : find_number(&cgroups->text, v2 ? "usage_usec " : "", v2 ? 1000 : 1, out);
}

int cgroup_percpu_ns(struct cgroups *cgroups, const char *path, uint64_t *out, uint32_t count)
{
    int result = cgroups->unified
                     ? -ENOTSUP
                     : read_attribute(cgroups, cgroups->cpu_fd, path, "cpuacct.usage_percpu");
    const char *at = buffer_text(&cgroups->text);
    uint32_t cpu = 0;

    memset(out, 0, count * sizeof *out);
    if (result < 0)
        return result;
    while (cpu < count && next_number(&at, INT64_MAX, &out[cpu]))
        cpu++;
    return cpu ? 0 : -EINVAL;
}

int cgroup_rss_bytes(struct cgroups *cgroups, const char *path, uint64_t *out)
{
    int result = read_attribute(cgroups, cgroups->memory_fd, path, "memory.stat");
    return result < 0
               ? result
               : find_number(&cgroups->text, cgroups->unified ? "anon " : "total_rss ", 1, out);
}

int cgroup_cpus(struct cgroups *cgroups, const char *path, struct cpus *out)
{
    int result =
        read_attribute(cgroups, cgroups->cpuset_fd, path,
                       cgroups->unified ? "cpuset.cpus.effective" : "cpuset.effective_cpus");
    char *list = buffer_extend(&cgroups->text, 0) - cgroups->text.length;

    if (result < 0)
        return result;
    list[strcspn(list, "\n")] = '\0';
    return cpus_parse(list, out) < 0 ? -EINVAL : 0;
}

int host_number(struct cgroups *cgroups, const char *path, uint64_t *out)
{
    int result = fd_cache_read(&cgroups->files, cgroups->root_fd, path, &cgroups->text);
    return result < 0 ? result : find_number(&cgroups->text, "", 1, out);
}

/* "cpu3 user nice system idle iowait irq softirq ...", where user and nice include guests. */
static bool read_busy_ticks(const char *line, uint64_t *cpu, uint64_t *out)
{
    static const bool busy[] = { true, true, true, false, false, true, true };
    const char *at = text_after(line, "cpu");
    uint64_t ticks;

    if (!at || !text_scan_number(&at, MAX_CPUS - 1, cpu))
        return false;
    *out = 0;
    for (size_t i = 0; i < COUNT_OF(busy); i++) {
        if (!next_number(&at, INT64_MAX / NS_PER_S, &ticks))
            return false;
        *out += busy[i] ? ticks : 0;
    }
    return true;
}

int host_busy_ns(int root_fd, uint64_t *out, uint32_t count, struct cpus *online)
{
    AUTO_BUFFER struct buffer text = { 0 };
    uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK), cpu, ticks;
    int result = read_file(root_fd, STAT_FILE, &text);

    memset(out, 0, count * sizeof *out);
    *online = (struct cpus){ 0 };
    if (result < 0)
        return result;
    for (const char *line = buffer_text(&text); line; line = next_line(line)) {
        if (read_busy_ticks(line, &cpu, &ticks) && cpu < count) {
            out[cpu] = ticks * tick_ns;
            cpus_add(online, (uint32_t)cpu);
        }
    }
    return cpus_empty(online) ? -EINVAL : 0;
}

int host_memory_bytes(int root_fd, uint64_t *out)
{
    AUTO_BUFFER struct buffer text = { 0 };
    int result = read_file(root_fd, MEMINFO_FILE, &text);
    return result < 0 ? result : find_number(&text, "MemTotal:", 1024, out);
}
