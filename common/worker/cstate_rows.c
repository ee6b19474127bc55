#include "wattle/worker/cstate_rows.h"

void idle_list_states(const struct rows *machine, json_t *names)
{
    ROW_EACH (machine, cpu, cpu)
        for (uint32_t state = 0; state < cpu->idle_states; state++)
            if (!json_has_text(names, cpu->idle_names[state]))
                json_array_append_new(names, json_string(cpu->idle_names[state]));
}

static int check_names(json_t *known, const struct cstate_map *wishes, struct decoder *decoder)
{
    AUTO_BUFFER struct buffer unknown = { 0 };
    AUTO_BUFFER struct buffer offered = { 0 };

    for (uint32_t i = 0; i < wishes->count; i++)
        if (!json_has_text(known, wishes->names[i]))
            buffer_join(&unknown, ", ", wishes->names[i]);
    if (unknown.length == 0)
        return 0;

    JSON_EACH (known, name)
        buffer_join(&offered, ", ", json_string_value(name));
    return decode_fail(decoder, "unknown idle state %s; this node has %s", buffer_text(&unknown),
                       offered.length ? buffer_text(&offered) : "no cpuidle states");
}

/* `out` is the array of known names. */
static int check_cstate_maps(json_t *value, void *out, struct decoder *decoder)
{
    struct cstate_map wishes;
    return decode_cstate_map(value, &wishes, decoder) < 0 ? -EINVAL
                                                          : check_names(out, &wishes, decoder);
}

static int check_entry(const char *key, json_t *value, void *out, struct decoder *decoder)
{
    (void)key;
    return check_cstate_maps(value, out, decoder);
}

static int check_entries(json_t *value, void *out, struct decoder *decoder)
{
    return decode_map(value, check_entry, out, decoder);
}

int cstate_map_check(const struct rows *machine, const char *key, json_t *wishes,
                     struct decoder *decoder)
{
    AUTO_JSON json_t *known = json_array();

    if (json_object_size(wishes) == 0)
        return 0;
    idle_list_states(machine, known);
    return decode_member(key, wishes, check_cstate_maps, known, decoder);
}

int idle_check_spec(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "sharedPoolCStates", check_cstate_maps, 0, OPTIONAL },
        { "exclusivePoolCStates", check_entries, 0, OPTIONAL },
        { "individualCoreCStates", check_entries, 0, OPTIONAL },
        { "nodeSelector", NULL, 0, OPTIONAL },
        { 0 },
    };
    AUTO_JSON json_t *known = json_array();

    idle_list_states(out, known);
    return decode_fields(value, fields, known, decoder);
}

static struct idle_row *add_row(struct pass *pass, const struct idle_row *common,
                                enum idle_scope scope, json_t *wishes)
{
    struct idle_row *row = ROW_ADD(pass->out, idle);
    struct decoder decoder = { 0 };

    row->origin = common->origin;
    row->scheduled = common->scheduled;
    row->scope = scope;
    decode_cstate_map(json_is_object(wishes) ? wishes : NULL, &row->wishes, &decoder);
    return row;
}

void idle_add_rows(struct pass *pass, const struct origin *origin, const struct cstates_spec *spec,
                   bool scheduled)
{
    const struct idle_row common = { .origin = *origin, .scheduled = scheduled };
    struct cpus named = { 0 };
    const char *key;
    json_t *wishes;

    add_row(pass, &common, IDLE_OBJECT, NULL);
    if (json_object_size(spec->shared) > 0)
        add_row(pass, &common, IDLE_SHARED_POOL, spec->shared);
    json_object_foreach (spec->by_profile, key, wishes) {
        struct idle_row *row = add_row(pass, &common, IDLE_PROFILE_POOL, wishes);
        TEXT_COPY(row->profile, key);
    }
    json_object_foreach (spec->by_cpu, key, wishes) {
        uint32_t cpu;
        if (!text_to_u32(key, &cpu) || cpu >= MAX_CPUS)
            continue;
        add_row(pass, &common, IDLE_CPU, wishes)->cpu = cpu;
        cpus_add(&named, cpu);
    }
    pass_report_absent_cpus(pass, origin, "individualCoreCStates", &named);
}
