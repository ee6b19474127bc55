#include "daemon.h"

#include "wattle/base/log.h"
#include "wattle/model/qos.h"
#include "wattle/worker/broker.h"
#include "wattle/worker/reconcile.h"
#include "workers/api/api.h"
#include "workers/deploy/deploy.h"

extern const struct excerpt deploy_excerpts[], status_excerpts[], time_of_day_excerpts[],
    webhook_excerpts[];

#define AGENT
#define OPERATOR
#define RECONCILER(name, function, ...) void function(struct pass *pass);
#define SERVICE(name, function, ...) int function(struct worker *worker, struct error *err);
#include "workers.def"
#undef RECONCILER
#undef SERVICE
#undef OPERATOR

#define RECONCILER(name, function, ...) { name, .reconcile = function, __VA_ARGS__ },
#define SERVICE(name, function, ...) { name, .main = function, __VA_ARGS__ },

static const struct worker_spec agent_workers[] = {
#include "workers.def"
};

#undef AGENT
#define OPERATOR

static const struct worker_spec operator_workers[] = {
#include "workers.def"
};

const struct daemon agent_daemon = { "agent", agent_workers, COUNT_OF(agent_workers), 32 << 20,
                                     true };
const struct daemon operator_daemon = { "operator", operator_workers, COUNT_OF(operator_workers),
                                        256 << 20, false };

static int unknown_worker(const struct daemon *daemon, const char *name, struct error *err)
{
    AUTO_BUFFER struct buffer known = { 0 };

    for (size_t i = 0; i < daemon->worker_count; i++)
        buffer_join(&known, ", ", daemon->workers[i].name);
    return error_set(err, EINVAL, "the %s has no worker \"%.60s\"; it has %s", daemon->name, name,
                     buffer_text(&known));
}

/* Applies `name`, `-name` or `name=N`, unless the name has been mentioned before. */
static int apply_term(const struct daemon *daemon, char *term, unsigned *replicas, bool *mentioned,
                      struct error *err)
{
    bool off = *term == '-';
    char *count = term + off;
    const char *name = strsep(&count, "=");
    uint32_t wanted = !off;
    size_t i = 0;

    while (i < daemon->worker_count && !text_equal(daemon->workers[i].name, name))
        i++;
    if (i == daemon->worker_count)
        return unknown_worker(daemon, name, err);
    if (count && (off || !text_to_u32(count, &wanted) || wanted > MAX_REPLICAS))
        return error_set(err, EINVAL, "%s: expected a number of replicas up to %d", name,
                         MAX_REPLICAS);
    if (wanted > 1 && !daemon->workers[i].reconcile)
        return error_set(err, EINVAL, "%s is not a reconciler, and cannot be replicated", name);
    if (wanted == 0 && daemon->workers[i].essential)
        return error_set(err, EINVAL, "the %s cannot run without %s", daemon->name, name);

    if (!mentioned[i])
        replicas[i] = wanted;
    mentioned[i] = true;
    return 0;
}

const char *daemon_address(const struct worker_spec *spec, const struct options *options)
{
    const char *address = *(const char *const *)((const char *)options + spec->address_offset);
    return address && !text_equal(address, "0") ? address : NULL;
}

int daemon_select(const struct daemon *daemon, const struct options *options, unsigned *replicas,
                  struct error *err)
{
    AUTO_FREE bool *mentioned = xcalloc(daemon->worker_count, sizeof *mentioned);
    AUTO_FREE char *terms = text_format("%s", options->workers);
    unsigned reconcilers = 0;
    bool all = false;

    for (char *rest = terms, *term; (term = strsep(&rest, ", "));) {
        if (text_equal(term, "*"))
            all = true;
        else if (*term && apply_term(daemon, term, replicas, mentioned, err) < 0)
            return error_wrap(err, "--workers");
    }
    for (size_t i = 0; i < daemon->worker_count; i++) {
        if (!mentioned[i])
            replicas[i] = all || !daemon->workers[i].reconcile;
        if (daemon->workers[i].may.serve && !daemon_address(&daemon->workers[i], options))
            replicas[i] = 0;
        reconcilers += daemon->workers[i].reconcile ? replicas[i] : 0;
    }
    if (reconcilers == 0)
        log_warning("--workers turns on no reconciler; to leave some out, write *,-NAME");
    return 0;
}

void daemon_reconcile_once(const struct options *options, struct rows *rows, int64_t now_s)
{
    for (const struct worker_spec *spec = agent_workers;
         spec < agent_workers + COUNT_OF(agent_workers); spec++) {
        AUTO_ROWS struct rows in = { 0 };
        AUTO_ROWS struct rows out = { 0 };
        AUTO_JSON json_t *last_good = json_object();

        if (!spec->reconcile)
            continue;
        rows_append(&in, rows, spec->reads);
        spec->reconcile(&(struct pass){ .options = options,
                                        .in = &in,
                                        .out = &out,
                                        .now_s = now_s,
                                        .next_last_good = last_good });
        rows_append(rows, &out, worker_spec_writes(spec));
    }
}
