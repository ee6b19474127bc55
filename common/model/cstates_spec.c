#include "wattle/kube/selector.h"
#include "wattle/model/model.h"
#include "wattle/model/targeting.h"

static int decode_cstate_entry(const char *key, json_t *value, void *out, struct decoder *decoder)
{
    struct cstate_map *states = out;

    if (states->count == COUNT_OF(states->names))
        return decode_fail(decoder, "more idle states than any machine has");
    /* A name too long for the kernel is cut, and ends in dots so that it matches no real state. */
    TEXT_PRINT(states->names[states->count], strlen(key) < IDLE_NAME_BYTES ? "%s" : "%.12s...",
               key);
    return decode_bool(value, &states->enabled[states->count++], decoder);
}

int decode_cstate_map(json_t *value, void *out, struct decoder *decoder)
{
    memset(out, 0, sizeof(struct cstate_map));
    return decode_map(value, decode_cstate_entry, out, decoder);
}

static int decode_shared(json_t *value, void *out, struct decoder *decoder)
{
    struct cstate_map states;
    *(json_t **)out = value;
    return decode_cstate_map(value, &states, decoder);
}

static int check_profile_entry(const char *key, json_t *value, void *out, struct decoder *decoder)
{
    if (strlen(key) >= NAME_BYTES)
        return decode_fail(decoder, "too long for a profile's name");
    return decode_cstate_map(value, out, decoder);
}

static int decode_by_profile(json_t *value, void *out, struct decoder *decoder)
{
    struct cstate_map states;

    *(json_t **)out = value;
    if (json_object_size(value) > MAX_PROFILES)
        return decode_fail(decoder, "more than the limit of %d profiles", MAX_PROFILES);
    return decode_map(value, check_profile_entry, &states, decoder);
}

static int check_cpu_entry(const char *key, json_t *value, void *out, struct decoder *decoder)
{
    uint32_t cpu;

    if (!text_to_u32(key, &cpu) || (key[0] == '0' && key[1]))
        return decode_fail(decoder, "the key must be one CPU's number");
    if (cpu >= MAX_CPUS)
        decoder->impossible_cpu = cpu;
    return decode_cstate_map(value, out, decoder);
}

static int decode_by_cpu(json_t *value, void *out, struct decoder *decoder)
{
    struct cstate_map states;
    *(json_t **)out = value;
    return decode_map(value, check_cpu_entry, &states, decoder);
}

static const struct field fields[] = {
    { "nodeSelector", decode_selector, offsetof(struct cstates_spec, node_selector), OPTIONAL },
    LAYERING_FIELDS,
    /* A schedule's entry has only the fields from here on. */
    { "sharedPoolCStates", decode_shared, offsetof(struct cstates_spec, shared), OPTIONAL },
    { "exclusivePoolCStates", decode_by_profile, offsetof(struct cstates_spec, by_profile),
      OPTIONAL },
    { "individualCoreCStates", decode_by_cpu, offsetof(struct cstates_spec, by_cpu), OPTIONAL },
    { 0 },
};

int decode_cstates_spec(json_t *value, void *out, struct decoder *decoder)
{
    *(struct cstates_spec *)out = (struct cstates_spec){ 0 };
    return decode_fields(value, fields, out, decoder);
}

int decode_scheduled_cstates(json_t *value, void *out, struct decoder *decoder)
{
    *(struct cstates_spec *)out = (struct cstates_spec){ 0 };
    return decode_fields(value, fields + 3, out, decoder);
}
