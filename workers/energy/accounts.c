/* The energy accounts. Each lasts as long as its pod, profile, workload or package. */
#include <stdlib.h>

#include "energy.h"
#include "wattle/model/qos.h"
#include "wattle/plan/plan.h"

void accounts_follow_pods(const struct rows *view, struct rows *accounts)
{
    struct row_list before = accounts->of[ROW_pod_energy];
    const size_t row_bytes = sizeof(struct pod_energy_row);

    accounts->of[ROW_pod_energy] = (struct row_list){ 0 };
    if (before.count)
        qsort(before.items, before.count, row_bytes, text_compare);
    OBJECT_EACH (view, KIND_NODE_POD, pod) {
        if (ROW_COUNT(accounts, pod_energy) == MAX_PODS)
            break;
        const struct pod_energy_row *earlier =
            before.count ? bsearch(pod->uid, before.items, before.count, row_bytes, text_compare)
                         : NULL;
        struct pod_energy_row *account = ROW_ADD(accounts, pod_energy);
        if (earlier)
            memcpy(account, earlier, row_bytes);
        TEXT_COPY(account->uid, pod->uid);
        TEXT_COPY(account->namespace, pod->namespace);
        TEXT_COPY(account->name, pod->name);
    }
    free(before.items);
}

static bool is_still_needed(const struct rows *view, const struct pool_energy_row *account)
{
    if (account->grouping == BY_PROFILE)
        return !*account->name || effective_profile_find(view, account->name);
    ROW_EACH (view, pool, pool)
        if (text_equal(claim_workload(&pool->claim), account->name))
            return true;
    return false;
}

void accounts_follow_pools(const struct rows *view, struct rows *accounts)
{
    struct pool_energy_row *all = accounts->of[ROW_pool_energy].items;
    size_t kept = 0;

    for (size_t i = 0; i < ROW_COUNT(accounts, pool_energy); i++)
        if (is_still_needed(view, &all[i]))
            all[kept++] = all[i];
    ROW_COUNT(accounts, pool_energy) = kept;

    accounts_pool(accounts, BY_PROFILE, "");
    ROW_EACH (view, effective_profile, profile)
        accounts_pool(accounts, BY_PROFILE, profile->name);
    ROW_EACH (view, pool, pool)
        if (*claim_workload(&pool->claim))
            accounts_pool(accounts, BY_WORKLOAD, claim_workload(&pool->claim));
}

struct pool_energy_row *accounts_pool(struct rows *accounts, enum pool_grouping grouping,
                                      const char *name)
{
    ROW_EACH (accounts, pool_energy, account)
        if (account->grouping == grouping && text_equal(account->name, name))
            return (struct pool_energy_row *)account;

    struct pool_energy_row *account = ROW_ADD(accounts, pool_energy);
    account->grouping = grouping;
    TEXT_COPY(account->name, name);
    return account;
}

struct package_energy_row *accounts_package(struct rows *accounts, const struct meter_row *meter)
{
    ROW_EACH (accounts, package_energy, account)
        if (account->package == meter->package && account->die == meter->die)
            return (struct package_energy_row *)account;

    struct package_energy_row *account = ROW_ADD(accounts, package_energy);
    account->package = meter->package;
    account->die = meter->die;
    account->at_us = meter->at_us;
    return account;
}
