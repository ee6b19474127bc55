/* The energy accounts. Each lasts as long as its pod, profile or package. */
#include <stdlib.h>

#include "energy.h"
#include "wattle/model/qos.h"

void accounts_follow_pods(const struct rows *view, struct rows *accounts)
{
    struct row_list before = accounts->of[ROW_pod_energy];
    const size_t row_bytes = sizeof(struct pod_energy_row);

    accounts->of[ROW_pod_energy] = (struct row_list){ 0 };
    if (before.count)
        qsort(before.items, before.count, row_bytes, compare_uids);
    OBJECT_EACH (view, KIND_NODE_POD, pod) {
        if (ROW_COUNT(accounts, pod_energy) == MAX_PODS)
            break;
        const struct pod_energy_row *earlier =
            before.count ? bsearch(pod->uid, before.items, before.count, row_bytes, compare_uids)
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

void accounts_follow_profiles(const struct rows *view, struct rows *accounts)
{
    struct profile_energy_row *profiles = accounts->of[ROW_profile_energy].items;
    size_t kept = 0;

    for (size_t i = 0; i < ROW_COUNT(accounts, profile_energy); i++)
        if (!*profiles[i].name || effective_profile_find(view, profiles[i].name))
            profiles[kept++] = profiles[i];
    ROW_COUNT(accounts, profile_energy) = kept;

    accounts_profile(accounts, "");
    ROW_EACH (view, effective_profile, profile)
        accounts_profile(accounts, profile->name);
}

struct profile_energy_row *accounts_profile(struct rows *accounts, const char *name)
{
    ROW_EACH (accounts, profile_energy, account)
        if (text_equal(account->name, name))
            return (struct profile_energy_row *)account;

    struct profile_energy_row *account = ROW_ADD(accounts, profile_energy);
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
