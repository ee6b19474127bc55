#include "wattle/model/model.h"

struct decoder model_decoder(const struct object *object)
{
    return (struct decoder){ .strict = *object->file != '\0', .path = "spec" };
}

int model_decode(const struct object *object, struct decoder *decoder)
{
    static decode_fn *const decoders[POLICY_KINDS] = {
#define POLICY_KIND(id, decode, ...) [KIND_##id] = (decode),
#include "wattle/kube/policy_kinds.def"
#undef POLICY_KIND
    };
    union {
#define POLICY_KIND(id, decode, type, ...) struct type as_##id;
#include "wattle/kube/policy_kinds.def"
#undef POLICY_KIND
    } spec;

    return decoders[object->kind](object->spec, &spec, decoder);
}

int model_check(const struct object *object, struct error *err)
{
    struct decoder decoder = model_decoder(object);

    int result = model_decode(object, &decoder);
    *err = decoder.err;
    return result;
}
