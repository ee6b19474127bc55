/* Helpers for reconcilers: which replica handles what, and which objects are in force. */
#include <stdlib.h>

#include "wattle/kube/selector.h"
#include "wattle/model/targeting.h"
#include "wattle/worker/reconcile.h"

bool pass_owns(const struct pass *pass, const char *key)
{
    return pass->replicas <= 1 || text_hash(key) % pass->replicas == pass->replica;
}

bool pass_owns_node(const struct pass *pass)
{
    return pass->replica == 0;
}

void pass_again_at(struct pass *pass, int64_t time_s)
{
    pass->again_at_s = pass->again_at_s ? MIN(pass->again_at_s, time_s) : time_s;
}

const json_t *pass_node_labels(const struct pass *pass)
{
    const struct object *node = rows_find_object(pass->in, KIND_NODE, pass->options->node_name);
    return node ? node->labels : NULL;
}

/* A flood of objects must not make the section too large to publish. */
static void mark_observed(struct pass *pass, const struct origin *origin)
{
    if (ROW_COUNT(pass->out, observed) < MAX_STATUS_ROWS)
        ROW_ADD(pass->out, observed)->origin = *origin;
}

static char *last_good_key(const struct object *object)
{
    return text_format("%s/%s", kinds[object->kind].name, object->name);
}

/* A spec that does not decode is an error on every node, since its share may be mistyped too. */
static int validate_for_node(const struct pass *pass, const struct object *object,
                             validate_fn *validate, void *out, struct decoder *decoder)
{
    if (!targeting_share_has(object->spec, pass->options->node_name) &&
        model_check(object, &(struct error){ 0 }) == 0)
        return NOT_FOR_THIS_NODE;
    return validate(pass, object, out, decoder);
}

bool pass_accept(struct pass *pass, const struct object *object, validate_fn *validate, void *out)
{
    AUTO_FREE char *key = last_good_key(object);
    struct decoder decoder = model_decoder(object);

    int result = validate_for_node(pass, object, validate, out, &decoder);
    if (result == NOT_FOR_THIS_NODE)
        return false;
    struct origin origin = origin_of(object);
    mark_observed(pass, &origin);
    if (result == ACCEPTED) {
        if (decoder.impossible_cpu)
            problem_add(pass->out, &origin, SEVERITY_ERROR,
                        "spec: CPU %lld does not exist; ids end at %d",
                        (long long)decoder.impossible_cpu, MAX_CPUS - 1);
        json_object_set_new(pass->next_last_good, key,
                            json_pack("{ss,sO*}", "uid", object->uid, "spec", object->spec));
        return true;
    }

    /* Another uid means that the object was deleted and made anew, not edited. */
    json_t *last_good = json_object_get(pass->last_good, key);
    if (last_good && text_equal(json_text(last_good, "uid"), object->uid)) {
        struct object earlier = *object;
        earlier.spec = json_at(last_good, "spec");
        struct decoder again = model_decoder(&earlier);
        result = validate_for_node(pass, &earlier, validate, out, &again);
        json_object_set(pass->next_last_good, key, last_good);
    }
    problem_add(pass->out, &origin, SEVERITY_ERROR, "%s%s%s%s", object->file,
                *object->file ? ": " : "", decoder.err.text,
                result == ACCEPTED ? "; the last good version stays in force" : "");
    return result == ACCEPTED;
}

static json_t *spec_in_force(const struct pass *pass, const struct object *object)
{
    AUTO_FREE char *key = last_good_key(object);
    return json_at(json_object_get(pass->next_last_good, key), "spec");
}

struct origin pass_origin(const struct pass *pass, const struct object *object)
{
    struct origin origin = origin_of(object);

    origin.priority = targeting_priority(spec_in_force(pass, object));
    return origin;
}

void pass_refuse(struct pass *pass, const struct origin *origin, const char *message)
{
    mark_observed(pass, origin);
    problem_add(pass->out, origin, SEVERITY_ERROR, "%s", message);
}

bool pass_is_addressed(const struct pass *pass, const struct object *object, json_t *selector)
{
    return text_equal(object->name, pass->options->node_name) ||
           (selector && selector_matches(selector, pass_node_labels(pass)));
}

/* Whether an object that is not named after this node could be, or have been, meant for it. */
static bool may_select(const struct pass *pass, const struct object *object)
{
    json_t *selector = json_at(object->spec, "nodeSelector");
    return *object->file || (selector && !json_is_null(selector)) ||
           pass_is_addressed(pass, object, NULL);
}

static int compare_strongest_first(const void *a, const void *b)
{
    const struct candidate *first = a, *second = b;
    int order = COMPARE(second->origin.priority, first->origin.priority);
    order = order ? order : COMPARE(second->is_named_after_node, first->is_named_after_node);
    return order ? order : origin_compare(&first->origin, &second->origin);
}

struct candidate *pass_candidates(struct pass *pass, enum kind kind, validate_fn *validate,
                                  void *scratch, size_t *count)
{
    struct candidate *candidates = xcalloc(pass->in->of[kind].count, sizeof *candidates);

    *count = 0;
    OBJECT_EACH (pass->in, kind, object) {
        bool is_named = pass_is_addressed(pass, object, NULL);
        if (!may_select(pass, object))
            continue;
        if (pass_accept(pass, object, validate, scratch)) {
            candidates[*count] = (struct candidate){ *object, pass_origin(pass, object), is_named };
            candidates[(*count)++].object.spec = spec_in_force(pass, object);
        } else if (!is_named && *object->file && !json_at(object->spec, "nodeSelector")) {
            /* In a cluster the operator says this, since it knows all the nodes. */
            struct origin origin = origin_of(object);
            problem_add(pass->out, &origin, SEVERITY_WARNING,
                        "metadata.name: this node is %s; use that name, or a nodeSelector",
                        pass->options->node_name);
        }
    }
    qsort(candidates, *count, sizeof *candidates, compare_strongest_first);
    return candidates;
}

void pass_report_loser(struct pass *pass, const struct candidate *loser,
                       const struct candidate *winner)
{
    if (loser->origin.priority == winner->origin.priority)
        problem_add(pass->out, &loser->origin, SEVERITY_ERROR, NOT_IN_FORCE "%s %s",
                    origin_text(&winner->origin).text,
                    winner->is_named_after_node ? "is named after the node"
                                                : "selects the node too, and " WINS_BY_AGE);
}

const struct object *pass_choose(struct pass *pass, enum kind kind, validate_fn *validate,
                                 void *out)
{
    size_t count;
    AUTO_FREE struct candidate *candidates = pass_candidates(pass, kind, validate, out, &count);

    if (count == 0)
        return NULL;
    for (size_t i = 1; i < count; i++)
        pass_report_loser(pass, &candidates[i], candidates);

    struct decoder decoder = model_decoder(&candidates->object);
    validate(pass, &candidates->object, out, &decoder);
    return rows_find_object(pass->in, kind, candidates->object.name);
}

void pass_report_absent_cpus(struct pass *pass, const struct origin *origin, const char *field,
                             const struct cpus *cpus)
{
    const struct machine_row *machine = ROW_FIRST(pass->in, machine);
    struct cpus absent = *cpus;

    cpus_subtract(&absent, &machine->present);
    if (cpus_empty(&absent))
        return;
    AUTO_FREE char *list = cpus_format(&absent);
    AUTO_FREE char *present = cpus_format(&machine->present);
    problem_add(pass->out, origin, SEVERITY_ERROR,
                "%s: CPU %.200s does not exist; this node has %.200s", field, list, present);
}
