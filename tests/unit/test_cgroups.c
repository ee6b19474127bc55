#include <fcntl.h>

#include "unit.h"
#include "wattle/cgroup/cgroups.h"

#define UID "0a1b2c3d-0000-4000-8000-123456789abc"
#define SLICE "pod0a1b2c3d_0000_4000_8000_123456789abc.slice"

static int open_root(void)
{
    return open(scratch(), O_PATH | O_CLOEXEC);
}

static void put_in(const char *hierarchy, const char *path, const char *file, const char *text)
{
    AUTO_FREE char *whole = text_format(CGROUP_DIRECTORY "/%s/%s/%s", hierarchy, path, file);
    put(whole, "%s\n", text);
}

static void count(const char *path, void *context)
{
    ck_assert(text_ends_with(path, "/main"));
    ++*(int *)context;
}

static const char *const paths[] = {
    "kubepods/pod" UID,
    "kubepods/burstable/pod" UID,
    "custom/root/kubepods/besteffort/pod" UID,
    "kubepods.slice/kubepods-" SLICE,
    "kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-" SLICE,
    ("kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-burstable.slice/"
     "kubelet-kubepods-burstable-" SLICE),
};

TEST_CASES(a_pod_is_found_and_read_in_every_layout, 2 * COUNT_OF(paths))
{
    const char *where = paths[_i / 2];
    bool v1 = _i % 2;
    struct cgroups cgroups;
    struct cpus cpus;
    uint64_t ns, bytes, percpu_ns[4];
    int children = 0;

    if (v1) {
        put_in("cpu,cpuacct", where, "cpuacct.usage", "7000");
        put_in("cpu,cpuacct", where, "cpuacct.usage_percpu", "0 3000 4000 ");
        put_in("cpu,cpuacct", where, "main/cpuacct.usage", "0");
        put_in("cpuset", where, "cpuset.effective_cpus", "1-2");
        put_in("memory", where, "memory.stat", "rss 1\ntotal_rss_huge 2\ntotal_rss 4096");
    } else {
        put_in(".", where, "cpu.stat", "usage_usec 7\nuser_usec 5");
        put_in(".", where, "main/cpu.stat", "usage_usec 0");
        put_in(".", where, "cpuset.cpus.effective", "1-2");
        put_in(".", where, "memory.stat", "anon_thp 2\nanon 4096\nfile 1");
    }
    cgroups_init(&cgroups, open_root());
    cgroups_scan(&cgroups);

    const char *path = cgroups_find(&cgroups, UID);
    ck_assert_ptr_nonnull(path);
    ck_assert_ptr_null(cgroups_find(&cgroups, "0a1b2c3d"));
    ck_assert(cgroup_cpu_ns(&cgroups, path, &ns) == 0 && ns == 7000);
    ck_assert(cgroup_rss_bytes(&cgroups, path, &bytes) == 0 && bytes == 4096);
    ck_assert(cgroup_cpus(&cgroups, path, &cpus) == 0 && cpus.words[0] == 6);
    ck_assert_int_eq(cgroup_percpu_ns(&cgroups, path, percpu_ns, 4), v1 ? 0 : -ENOTSUP);
    ck_assert(!v1 || (percpu_ns[1] == 3000 && percpu_ns[2] == 4000 && percpu_ns[3] == 0));
    ck_assert_int_eq(cgroup_cpu_ns(&cgroups, "kubepods/podgone", &ns), -ENOENT);
    cgroup_each_child(&cgroups, path, count, &children);
    ck_assert_int_eq(children, 1);
    cgroups_free(&cgroups);
}
END_TEST

TEST(a_kubelet_that_starts_later_is_found)
{
    struct cgroups cgroups;
    uint64_t ns;

    cgroups_init(&cgroups, open_root());
    cgroups_scan(&cgroups);
    ck_assert_uint_eq(cgroups.count, 0);

    put_in("cpuacct", "kubepods/pod" UID, "cpuacct.usage", "nonsense");
    cgroups_scan(&cgroups);
    ck_assert_int_eq(cgroup_cpu_ns(&cgroups, check_alloc((void *)cgroups_find(&cgroups, UID)), &ns),
                     -EINVAL);
    cgroups_free(&cgroups);
}
END_TEST

TEST(the_machine_is_read_from_proc)
{
    uint64_t busy_ns[3], bytes;
    struct cpus online;

    put(STAT_FILE, "cpu  9 9 9 9 9 9 9 9\ncpu0 1 2 3 100 100 4 5 100 1 1\ncpu2 1 0 0 7 0 0 0\n"
                   "cpu3 1 0 0 7 0 0 0\nintr 5\n");
    put(MEMINFO_FILE, "MemTotal:       2048 kB\nMemFree: 1 kB\n");
    ck_assert_int_eq(host_busy_ns(open_root(), busy_ns, 3, &online), 0);
    ck_assert(busy_ns[0] == 150000000 && busy_ns[1] == 0 && busy_ns[2] == 10000000);
    ck_assert_uint_eq(online.words[0], 5);
    ck_assert(host_memory_bytes(open_root(), &bytes) == 0 && bytes == 2 << 20);
}
END_TEST
