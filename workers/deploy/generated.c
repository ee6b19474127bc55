#include "deploy.h"
#include "wattle/kube/selector.h"

void generated_begin(struct generated *set, struct pass *pass)
{
    json_int_t index = 0;

    set->pass = pass;
    set->names = json_object();
    OBJECT_EACH (pass->in, set->kind, current) {
        if (text_equal(current->namespace, pass->options->namespace))
            json_object_set_new(set->names, current->name, json_integer(index));
        index++;
    }
}

/* The object that an entry of `names` stands for; NULL if it is wanted, or there is no entry. */
static const struct object *not_yet_wanted(const struct generated *set, const json_t *entry)
{
    return json_is_integer(entry)
               ? rows_at(set->pass->in, set->kind, (size_t)json_integer_value(entry))
               : NULL;
}

static json_t *kept_part(const struct generated *set, json_t *spec)
{
    return set->spec_fields ? json_project(spec, set->spec_fields) : json_incref(spec);
}

static void patch_if_different(const struct generated *set, const struct object *current,
                               json_t *wanted)
{
    AUTO_JSON json_t *from = kept_part(set, current->spec);
    AUTO_JSON json_t *to = kept_part(set, json_at(wanted, "spec"));
    AUTO_JSON json_t *spec_patch = json_merge_patch(from, to);
    json_t *labels = json_at(wanted, "metadata.labels");

    /* The resourceVersion makes the patch fail if a user has just edited the object. */
    if (spec_patch || !labels_match(labels, current->labels))
        request_patch(set->pass->out, current,
                      json_pack("{s{sO,sO*},sO*}", "metadata", "labels", labels, "resourceVersion",
                                json_at(current->json, "metadata.resourceVersion"), "spec",
                                spec_patch));
}

const struct object *generated_want(struct generated *set, json_t *object)
{
    AUTO_JSON json_t *wanted = object;
    const char *name = json_text(wanted, "metadata.name");
    const json_t *entry = json_object_get(set->names, name);
    const struct object *current = not_yet_wanted(set, entry);

    if (!entry)
        request_create(set->pass->out, set->kind, json_incref(wanted));
    else if (current && set->is_ours(current, set->pass->in))
        patch_if_different(set, current, wanted);
    json_object_set_new(set->names, name, json_true());
    return current;
}

void generated_end(struct generated *set)
{
    const char *name;
    json_t *entry;

    json_object_foreach (set->names, name, entry) {
        const struct object *current = not_yet_wanted(set, entry);
        if (current && set->may_delete(current, set->pass->in))
            request_delete(set->pass->out, current);
    }
    json_decref(set->names);
}

static void hand_over(struct pass *pass, const struct object *mirror)
{
    struct origin origin = origin_of(mirror);

    if (!json_object_get(mirror->labels, LABEL_GENERATED) ||
        !text_equal(mirror->namespace, pass->options->namespace) ||
        object_is_mirror(mirror, pass->in))
        return;
    request_patch(pass->out, mirror,
                  json_pack("{s{sO*,s{sn}}}", "metadata", "resourceVersion",
                            json_at(mirror->json, "metadata.resourceVersion"), "labels",
                            LABEL_GENERATED));
    request_event(pass->out, &origin, "Warning", "NotGenerated",
                  "This object is yours, so the label " LABEL_GENERATED " is removed: it hides the "
                  "object from the nodes. Leave it out of your manifest.",
                  "");
}

/* Cron jobs keep the label: without it, a copy of one node's job would act on every node. */
void generated_hand_over(struct pass *pass)
{
    OBJECT_EACH (pass->in, KIND_WORKLOAD, workload)
        hand_over(pass, workload);
}
