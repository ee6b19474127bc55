#include "wattle/worker/cstate_rows.h"

#include "wattle/model/targeting.h"

void idle_list_states(const struct rows *machine, json_t *names)
{
    ROW_EACH (machine, cpu, cpu)
        for (uint32_t state = 0; state < cpu->idle_states; state++)
            if (!json_has_text(names, cpu->idle_names[state]))
                json_array_append_new(names, json_string(cpu->idle_names[state]));
}

/* `known` is the array of known names. */
static int check_map(json_t *value, void *known, struct decoder *decoder)
{
    struct cstate_map states;
    AUTO_BUFFER struct buffer unknown = { 0 };
    AUTO_BUFFER struct buffer available = { 0 };

    if (decode_cstate_map(value, &states, decoder) < 0)
        return -EINVAL;
    for (uint32_t i = 0; i < states.count; i++)
        if (!json_has_text(known, states.names[i]))
            buffer_join(&unknown, ", ", states.names[i]);
    if (unknown.length == 0)
        return 0;

    JSON_EACH ((json_t *)known, name)
        buffer_join(&available, ", ", json_string_value(name));
    return decode_fail(decoder, "unknown idle state %s; this node has %s", buffer_text(&unknown),
                       available.length ? buffer_text(&available) : "no cpuidle states");
}

static int check_entry(const char *key, json_t *value, void *out, struct decoder *decoder)
{
    (void)key;
    return check_map(value, out, decoder);
}

static int check_entries(json_t *value, void *out, struct decoder *decoder)
{
    return decode_map(value, check_entry, out, decoder);
}

int cstate_map_check(const struct rows *machine, const char *key, json_t *states,
                     struct decoder *decoder)
{
    AUTO_JSON json_t *known = json_array();

    if (json_object_size(states) == 0)
        return 0;
    idle_list_states(machine, known);
    return decode_member(key, states, check_map, known, decoder);
}

int idle_check_spec(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "sharedPoolCStates", check_map, 0, OPTIONAL },
        { "exclusivePoolCStates", check_entries, 0, OPTIONAL },
        { "individualCoreCStates", check_entries, 0, OPTIONAL },
        { "nodeSelector", NULL, 0, OPTIONAL },
        LAYERING_FIELDS,
        { 0 },
    };
    AUTO_JSON json_t *known = json_array();

    idle_list_states(out, known);
    return decode_fields(value, fields, known, decoder);
}

static struct idle_row *add_row(struct pass *pass, const struct idle_row *common,
                                enum idle_scope scope, json_t *states)
{
    struct idle_row *row = ROW_ADD(pass->out, idle);
    struct decoder decoder = { 0 };

    row->origin = common->origin;
    row->scheduled = common->scheduled;
    row->scope = scope;
    decode_cstate_map(json_is_object(states) ? states : NULL, &row->states, &decoder);
    return row;
}

void idle_add_rows(struct pass *pass, const struct origin *origin, const struct cstates_spec *spec,
                   bool scheduled)
{
    const struct idle_row common = { .origin = *origin, .scheduled = scheduled };
    struct cpus named = { 0 };
    const char *key;
    json_t *states;

    add_row(pass, &common, IDLE_OBJECT, NULL);
    if (json_object_size(spec->shared) > 0)
        add_row(pass, &common, IDLE_SHARED_POOL, spec->shared);
    json_object_foreach (spec->by_profile, key, states) {
        struct idle_row *row = add_row(pass, &common, IDLE_PROFILE_POOL, states);
        TEXT_COPY(row->profile, key);
    }
    json_object_foreach (spec->by_cpu, key, states) {
        uint32_t cpu;
        if (!text_to_u32(key, &cpu) || cpu >= MAX_CPUS)
            continue;
        add_row(pass, &common, IDLE_CPU, states)->cpu = cpu;
        cpus_add(&named, cpu);
    }
    pass_report_absent_cpus(pass, origin, "individualCoreCStates", &named);
}
