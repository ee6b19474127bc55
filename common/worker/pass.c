/* Helpers for reconcilers: which replica handles what, and which objects are in force. */
#include "wattle/kube/selector.h"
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

bool pass_accept(struct pass *pass, const struct object *object, validate_fn *validate, void *out)
{
    AUTO_FREE char *key = text_format("%s/%s", kinds[object->kind].name, object->name);
    struct decoder decoder = model_decoder(object);

    int result = validate(pass, object, out, &decoder);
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
        result = validate(pass, &earlier, out, &again);
        json_object_set(pass->next_last_good, key, last_good);
    }
    problem_add(pass->out, &origin, SEVERITY_ERROR, "%s%s%s%s", object->file,
                *object->file ? ": " : "", decoder.err.text,
                result == ACCEPTED ? "; the last good version stays in force" : "");
    return result == ACCEPTED;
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

const struct object *pass_choose(struct pass *pass, enum kind kind, validate_fn *validate,
                                 void *out, void *scratch)
{
    const struct object *named = rows_find_object(pass->in, kind, pass->options->node_name);
    const struct object *chosen = named && pass_accept(pass, named, validate, out) ? named : NULL;

    OBJECT_EACH (pass->in, kind, object) {
        struct origin origin = origin_of(object);
        if (object == named || !may_select(pass, object))
            continue;
        if (!pass_accept(pass, object, validate, chosen ? scratch : out)) {
            /* In a cluster the operator says this, since it knows all the nodes. */
            if (*object->file && !json_at(object->spec, "nodeSelector"))
                problem_add(pass->out, &origin, SEVERITY_WARNING,
                            "metadata.name: this node is %s; use that name, or a nodeSelector",
                            pass->options->node_name);
        } else if (chosen) {
            problem_add(pass->out, &origin, SEVERITY_ERROR, NOT_IN_FORCE "%s %s %s",
                        kinds[kind].name, chosen->name,
                        chosen == named ? "is named after the node"
                                        : "selects the node too, and " WINS_BY_AGE);
        } else {
            chosen = object;
        }
    }
    return chosen;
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
