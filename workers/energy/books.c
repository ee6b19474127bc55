/* The accounts, which last as long as what they stand for. */
#include <stdlib.h>

#include "energy.h"
#include "wattle/qos.h"

/* A pod's row starts with its uid. */
static int compare_uids(const void *a, const void *b)
{
    return strcmp(a, b);
}

void books_follow_pods(const struct rows *view, struct rows *books)
{
    struct row_list before = books->of[ROW_pod_energy];
    const size_t row_bytes = sizeof(struct pod_energy_row);

    books->of[ROW_pod_energy] = (struct row_list){ 0 };
    if (before.count)
        qsort(before.items, before.count, row_bytes, compare_uids);
    OBJECT_EACH (view, KIND_TENANT, pod) {
        if (ROW_COUNT(books, pod_energy) == MAX_PODS)
            break;
        const struct pod_energy_row *earlier =
            before.count ? bsearch(pod->uid, before.items, before.count, row_bytes, compare_uids)
                         : NULL;
        struct pod_energy_row *account = ROW_ADD(books, pod_energy);
        if (earlier)
            memcpy(account, earlier, row_bytes);
        TEXT_COPY(account->uid, pod->uid);
        TEXT_COPY(account->namespace, pod->namespace);
        TEXT_COPY(account->name, pod->name);
    }
    free(before.items);
}

void books_follow_profiles(const struct rows *view, struct rows *books)
{
    struct profile_energy_row *profiles = books->of[ROW_profile_energy].items;
    size_t kept = 0;

    for (size_t i = 0; i < ROW_COUNT(books, profile_energy); i++)
        if (!*profiles[i].name || offer_named(view, profiles[i].name))
            profiles[kept++] = profiles[i];
    ROW_COUNT(books, profile_energy) = kept;

    books_profile(books, "");
    ROW_EACH (view, offer, offer)
        books_profile(books, offer->name);
}

struct profile_energy_row *books_profile(struct rows *books, const char *name)
{
    ROW_EACH (books, profile_energy, account)
        if (text_equal(account->name, name))
            return (struct profile_energy_row *)account;

    struct profile_energy_row *account = ROW_ADD(books, profile_energy);
    TEXT_COPY(account->name, name);
    return account;
}

struct package_energy_row *books_package(struct rows *books, const struct meter_row *meter)
{
    ROW_EACH (books, package_energy, account)
        if (account->package == meter->package && account->die == meter->die)
            return (struct package_energy_row *)account;

    struct package_energy_row *account = ROW_ADD(books, package_energy);
    account->package = meter->package;
    account->die = meter->die;
    account->at_us = meter->at_us;
    return account;
}
