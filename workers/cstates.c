/* CStates: which idle states the shared pool, each profile's CPUs and single CPUs may use. */
#include "wattle/worker/cstate_rows.h"

static int validate_cstates(const struct pass *pass, const struct object *object, void *out,
                            struct decoder *decoder)
{
    const struct cstates_spec *spec = out;

    if (decode_cstates_spec(object->spec, out, decoder) < 0)
        return -EINVAL;
    if (!pass_is_addressed(pass, object, spec->node_selector))
        return NOT_FOR_THIS_NODE;
    return idle_check_spec(object->spec, (void *)pass->in, decoder) < 0 ? -EINVAL : ACCEPTED;
}

void cstates_reconcile(struct pass *pass)
{
    struct cstates_spec spec;
    const struct object *chosen =
        pass_owns_node(pass) ? pass_choose(pass, KIND_CSTATES, validate_cstates, &spec) : NULL;

    if (chosen) {
        struct origin origin = origin_of(chosen);
        idle_add_rows(pass, &origin, &spec, false);
    }
}
