/* Which features are on, and what becomes of a worker whose feature goes off. */
#include <signal.h>
#include <sys/wait.h>

#include "manager/broker/broker.h"
#include "supervisor.h"
#include "wattle/base/log.h"

static unsigned demand_of(const struct supervisor *supervisor, unsigned member)
{
    const struct child *child = &supervisor->children[member];
    uint64_t demand = table_worker_status(&supervisor->table, member)->demand;

    if (!(demand & DEMAND_STATED))
        return child->has_leftovers ? child->spec->feature : 0;
    return (unsigned)demand & (child->spec->may.demand | child->spec->feature);
}

/* Empties the sections of a worker that has been ended, by writing them in its place. */
static int withdraw(struct supervisor *supervisor, unsigned member, struct error *err)
{
    struct table *table = &supervisor->table;
    const struct member *gone = &table->members[member];

    if (table_claim(table, member, err) < 0)
        return -err->code;
    struct worker_status *status = table_worker_status(table, member);
    status->demand = DEMAND_STATED;
    status->reconciled_generation = status->unpublished = 0;
    for (unsigned i = 0; i < gone->sections; i++)
        section_publish(&table->sections[gone->first_section + i], (struct pieces){ 0 }, err);
    return table_disown_others(table, SUPERVISOR, err);
}

static void retire(struct supervisor *supervisor, unsigned member)
{
    struct child *child = &supervisor->children[member];

    if (child->pid && kill(child->pid, SIGKILL) == 0)
        waitpid(child->pid, NULL, 0);
    child->pid = 0;
    child->start_at_ms = 0;
    broker_forget(child);
    state_files_erase(supervisor, child->spec);
    child->must_withdraw = true;
}

/* Returns whether it withdrew any worker's rows. After a failure it tries again next time. */
static bool withdraw_retired(struct supervisor *supervisor)
{
    bool any = false;
    struct error err;

    CHILDREN (supervisor, member) {
        struct child *child = &supervisor->children[member];
        if (!child->must_withdraw || !table_dormant(&supervisor->table, member))
            continue;
        child->must_withdraw = withdraw(supervisor, member, &err) < 0;
        if (child->must_withdraw)
            log_error("%s; will try again", err.text);
        any |= !child->must_withdraw;
    }
    return any;
}

static bool has_member(const struct supervisor *supervisor, const struct worker_spec *spec)
{
    CHILDREN (supervisor, member)
        if (supervisor->children[member].spec == spec)
            return true;
    return false;
}

static void warn_of_missing_workers(struct supervisor *supervisor, unsigned features)
{
    const struct daemon *daemon = supervisor->daemon;

    for (size_t i = 0; i < daemon->worker_count; i++) {
        const struct worker_spec *spec = &daemon->workers[i];
        if ((spec->feature & features & ~supervisor->features_seen) &&
            !has_member(supervisor, spec))
            log_warning("--workers leaves out %s, so a feature that is on will not work",
                        spec->name);
    }
    supervisor->features_seen |= features;
}

bool features_update(struct supervisor *supervisor)
{
    struct table *table = &supervisor->table;

    /* A worker that is ended takes its demands with it, which may turn further features off. */
    for (bool changed = false;; changed = true) {
        unsigned before = table_features(table), now = 0;
        changed |= withdraw_retired(supervisor);
        CHILDREN (supervisor, member)
            now |= demand_of(supervisor, member);
        if (now == before)
            return changed;

        table_worker_status(table, SUPERVISOR)->demand = now;
        warn_of_missing_workers(supervisor, now);
        CHILDREN (supervisor, member)
            if (table->members[member].feature & before & ~now)
                retire(supervisor, member);
    }
}
