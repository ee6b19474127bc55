/* From cgroups of version 2 to each pod's work, on two CPUs that are a package each. */
#include <fcntl.h>
#include <stdio.h>

#include "unit.h"
#include "workers/energy/energy.h"

#define POD CGROUP_DIRECTORY "/kubepods/pod"

static struct rows view;
static struct sampler sampler;

static void boot(void)
{
    cpus_parse("0-1", &ROW_ADD(&view, machine)->online);
    for (uint32_t cpu = 0; cpu < 2; cpu++)
        cpus_add(&ROW_ADD(&view, package)->cpus, cpu);
    sampler_init(&sampler, open(scratch(), O_PATH | O_CLOEXEC));
}

/* Each letter is a pod's uid. */
static void list_pods(const char *uids)
{
    rows_clear(&view, OBJECTS(NODE_POD));
    for (; *uids; uids++)
        rows_add_document(&view, KIND_NODE_POD,
                          json_pack("{s{ss%}}", "metadata", "uid", uids, (size_t)1));
    sampler_follow(&sampler, &view);
}

static void count(const char *cgroup, unsigned seconds, const char *cpus)
{
    AUTO_FREE char *stat = text_format(POD "%s/cpu.stat", cgroup);
    AUTO_FREE char *cpuset = text_format(POD "%s/cpuset.cpus.effective", cgroup);

    put(stat, "usage_usec %u000000\n", seconds);
    put(cpuset, "%s\n", cpus);
}

static void remove_cgroup(const char *cgroup)
{
    static const char *const names[] = { "cpu.stat", "cpuset.cpus.effective", "" };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *path = text_format("%s/" POD "%s/%s", scratch(), cgroup, names[i]);
        ck_assert_int_eq(remove(path), 0);
    }
}

/* Each pod's seconds on the two packages. */
static const char *sample(void)
{
    static struct buffer text;

    sample_machine(&sampler, &view);
    sample_pods(&sampler, &view);
    buffer_clear(&text);
    for (size_t pod = 0; pod < sampler.pod_count; pod++)
        buffer_printf(&text, "%s%g+%g", pod ? " " : "", work_of_pod(&sampler.work, pod, 0),
                      work_of_pod(&sampler.work, pod, 1));
    return buffer_text(&text);
}

TEST(containers_that_come_go_and_move_are_followed)
{
    boot();
    list_pods("a");
    count("a", 100, "0-1");
    count("a/one", 100, "0");
    ck_assert_str_eq(sample(), "0+0");

    count("a", 104, "0-1");
    count("a/one", 101, "0");
    count("a/two", 3, "1");
    ck_assert_str_eq(sample(), "1+3");

    /* One replaces another, which leaves their number as it was. */
    remove_cgroup("a/two");
    count("a", 111, "0-1");
    count("a/one", 103, "1");
    count("a/three", 5, "0");
    ck_assert_str_eq(sample(), "5+2");
    ck_assert_str_eq(sample(), "0+0");
    sampler_free(&sampler);
}
END_TEST

TEST(only_a_new_cgroup_counts_from_zero)
{
    boot();
    list_pods("ab");
    count("a", 100, "0");
    count("c", 100, "0");
    ck_assert_str_eq(sample(), "0+0 0+0");

    /* The cgroup of b comes after its pod, that of c came before, and that of d comes with it. */
    list_pods("dcba");
    count("a", 101, "0");
    count("b", 2, "0");
    count("c", 103, "0");
    count("d", 4, "1");
    ck_assert_str_eq(sample(), "0+4 0+0 2+0 1+0");

    remove_cgroup("a");
    ck_assert_str_eq(sample(), "0+0 0+0 0+0 0+0");
    count("a", 6, "1");
    count("c", 108, "0");
    ck_assert_str_eq(sample(), "0+0 5+0 0+0 0+6");
    sampler_free(&sampler);
}
END_TEST
