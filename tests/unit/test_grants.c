/* Which grants the kubelet worker derives from a series of listings. */
#include "unit.h"
#include "wattle/model/pod.h"
#include "workers/kubelet/grants.h"

static struct grants grants;
static struct rows pods;

static void add_pod(const char *name, const char *uid, const char *phase)
{
    AUTO_FREE char *yaml = text_format(
        "{metadata: {name: %s, namespace: default, uid: %s}, status: {phase: %s}, spec: "
        "{containers: [{name: main, resources: {requests: {power.intel.com/p: '1'}}}]}}",
        name, uid, phase);
    rows_add_document(&pods, KIND_POD, parse(yaml));
}

static void set_pod(const char *uid, const char *phase)
{
    rows_clear(&pods, ALL_ROWS);
    add_pod("app", uid, phase);
    grants_set_pods(&grants, &pods);
}

enum {
    EMPTY = -3,
    ONLY_OTHERS,
    WITHOUT_CPUS,
};

/* The kubelet lists the pod with this CPU, or answers in one of the ways above. */
static void answer(int64_t cpu, int64_t now_ms)
{
    Kubelet__Container container = KUBELET__CONTAINER__INIT, *containers = &container;
    Kubelet__Pod pod = KUBELET__POD__INIT, *listed = &pod;
    Kubelet__Listing listing = KUBELET__LISTING__INIT;

    container.name = "main";
    container.n_cpus = cpu >= 0;
    container.cpus = &cpu;
    pod.name = "app";
    pod.namespace_name = cpu == ONLY_OTHERS ? "other" : "default";
    pod.n_containers = 1;
    pod.containers = &containers;
    listing.n_pods = cpu != EMPTY;
    listing.pods = &listed;
    grants_add_listing(&grants, &listing, false);
    grants_resolve(&grants, &listing, now_ms);
}

static bool holds(const char *uid, uint32_t cpu)
{
    const struct grant_row *grant = pod_grant(&grants.rows, uid, "main");
    return grant && cpus_count(&grant->cpus) == 1 && cpus_has(&grant->cpus, cpu);
}

TEST(a_pod_listed_without_cpus_is_waited_for)
{
    set_pod("a", "Pending");
    answer(WITHOUT_CPUS, 1);
    ck_assert_int_eq(grants_awaited(&grants), AWAITING_GRANT);
    answer(4, 2);
    ck_assert(holds("a", 4));
    ck_assert_uint_eq(ROW_FIRST(&grants.rows, kubelet)->late_grants, 0);
}
END_TEST

TEST(only_the_api_releases_a_grant)
{
    set_pod("a", "Running");
    answer(4, 1);
    for (int64_t way = EMPTY; way < 0; way++) {
        answer(way, 100000);
        ck_assert(holds("a", 4));
    }
    rows_clear(&pods, ALL_ROWS);
    grants_set_pods(&grants, &pods);
    answer(4, 200000);
    ck_assert_uint_eq(ROW_COUNT(&grants.rows, grant), 0);
}
END_TEST

TEST(an_empty_list_is_never_trusted_while_pods_run)
{
    set_pod("a", "Running");
    answer(EMPTY, 1);
    answer(EMPTY, 3600000);
    answer(ONLY_OTHERS, 3601000);
    ck_assert_ptr_null(ROW_FIRST(&grants.rows, kubelet));
    answer(ONLY_OTHERS, 3610000);
    ck_assert_ptr_nonnull(ROW_FIRST(&grants.rows, kubelet));

    answer(4, 3611000);
    ck_assert_uint_eq(ROW_FIRST(&grants.rows, kubelet)->late_grants, 1);
}
END_TEST

TEST(a_pod_of_the_same_name_ends_up_with_its_own_cpus)
{
    set_pod("a", "Running");
    answer(4, 1);
    set_pod("b", "Pending");
    answer(4, 2);
    ck_assert_int_eq(grants_awaited(&grants), AWAITING_CONFIRMATION);
    answer(6, 3);
    ck_assert(holds("b", 6) && !holds("a", 4));
}
END_TEST

TEST(a_reassigned_cpu_leaves_its_last_holder)
{
    set_pod("new", "Pending");
    add_pod("finished", "old", "Running");
    grants_set_pods(&grants, &pods);

    struct grant_row *grant = ROW_ADD(&grants.rows, grant);
    TEXT_COPY(grant->pod_uid, "old");
    TEXT_COPY(grant->container, "main");
    cpus_add(&grant->cpus, 4);

    answer(5, 1);
    ck_assert(holds("old", 4));
    answer(4, 2);
    ck_assert(holds("new", 4) && !holds("old", 4));
}
END_TEST
