/* `wattle validate`: the webhook's checks on files, as if the cluster held only their objects. */
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "wattle/admission/admission.h"
#include "wattle/json/yaml.h"
#include "wattle/model/manifest.h"
#include "wattle/model/targeting.h"

enum {
    MAX_OBJECTS = 100000,
    MAX_PROBLEMS = 10000, /* past this, only the first error is kept */
};

/* A document, or a fault that kept the rest of a file from being read. */
struct entry {
    struct object object; /* its kind is KINDS if Wattle does not know the kind */
    struct place place;
    json_t *findings;
    size_t replaced; /* the index of the entry that this one replaces, or its own */
};

struct input {
    const struct options *options;
    json_t *files; /* their names; the last is being read */
    struct entry *entries;
    size_t count, capacity, objects;
    json_t *by_identity; /* the index of the last entry for each object */
    size_t problems;
    bool failed;
};

/* Where the kinds that make pods keep their spec. */
static const struct {
    const char *kinds, *field;
} pod_specs[] = {
    { "Pod", "spec" },
    { "DaemonSet Deployment Job ReplicaSet ReplicationController StatefulSet",
      "spec.template.spec" },
    { "CronJob", "spec.jobTemplate.spec.template.spec" },
};

/* The path of the object's pod spec; NULL if it has none, or is exempt from the checks. */
static const char *pod_spec_field(const struct object *object)
{
    for (size_t i = 0; i < COUNT_OF(pod_specs); i++)
        if (text_has_word(pod_specs[i].kinds, json_text(object->json, "kind")))
            return text_equal(object->namespace, "kube-system") ? NULL : pod_specs[i].field;
    return NULL;
}

static void input_free(struct input *input)
{
    for (size_t i = 0; i < input->count; i++) {
        json_decref(input->entries[i].object.json);
        json_decref(input->entries[i].place.inside);
        json_decref(input->entries[i].findings);
    }
    free(input->entries);
    json_decref(input->by_identity);
    json_decref(input->files);
}

static struct entry *add_entry(struct input *input, struct object object, struct place place)
{
    if (input->count == input->capacity) {
        input->capacity = 2 * input->capacity + 1;
        input->entries =
            check_alloc(reallocarray(input->entries, input->capacity, sizeof(struct entry)));
    }
    object.file =
        json_string_value(json_array_get(input->files, json_array_size(input->files) - 1));
    json_incref(object.json);
    json_incref(place.inside);
    input->entries[input->count] = (struct entry){ object, place, json_array(), input->count };
    return &input->entries[input->count++];
}

static char *identity_of(const struct input *input, enum kind kind, const char *namespace,
                         const char *name)
{
    bool ours = !*namespace || text_equal(namespace, input->options->namespace);
    return text_format("%s/%s/%s", kinds[kind].name, ours ? "" : namespace, name);
}

static struct entry *find_entry(const struct input *input, const char *identity)
{
    const json_t *index = json_object_get(input->by_identity, identity);
    return index ? &input->entries[json_integer_value(index)] : NULL;
}

/* As with kubectl apply, a later object replaces an earlier one. */
static void register_entry(struct input *input, struct entry *entry)
{
    const struct object *object = &entry->object;
    AUTO_FREE char *identity = identity_of(input, object->kind, object->namespace, object->name);
    const struct entry *earlier = find_entry(input, identity);

    if (earlier && *object->name)
        entry->replaced = (size_t)(earlier - input->entries);
    json_object_set_new(input->by_identity, identity, json_integer(entry - input->entries));
}

static bool may_want_profiles(const struct object *object)
{
    const char *field = pod_spec_field(object);
    const json_t *spec = field ? json_at(object->json, field) : NULL;
    AUTO_FREE char *text = spec ? json_compact(spec) : NULL;

    return text && strstr(text, RESOURCE_PREFIX);
}

/* Keeps only what some check will look at. */
static void add_object(struct input *input, json_t *document, struct place place)
{
    struct object object = object_wrap(KINDS, document);
    struct decoder decoder = { 0 };

    int kind = manifest_kind(document, &decoder);
    if ((kind >= 0 && kind <= KIND_NODE) ||
        (kind == KIND_CONFIG_MAP && is_slo_config(&object, input->options))) {
        object.kind = (enum kind)kind;
        register_entry(input, add_entry(input, object, place));
    } else if (kind < 0 || may_want_profiles(&object)) {
        add_entry(input, object, place);
    }
}

static int add_document(json_t *document, struct place place, void *context, struct error *err)
{
    struct input *input = context;
    json_t *items = json_at(document, "items");

    if (!json_is_array(items)) {
        if (++input->objects > MAX_OBJECTS)
            return error_set(err, E2BIG, "too many objects");
        add_object(input, document, place);
    }
    JSON_EACH (items, item) {
        AUTO_FREE char *path = text_format("items[%zu]", item_index);
        AUTO_JSON json_t *typed = manifest_typed_item(item, document);
        if (add_document(typed, place_at(place, path), input, err) < 0)
            return -err->code;
    }
    return 0;
}

static void read_file(int fd, const char *path, void *context)
{
    struct input *input = context;
    AUTO_FREE char *shown = text_format("%s", path);
    const char *cause;
    struct error err;

    text_copy(shown, strlen(path) + 1, path);
    json_array_append_new(input->files, json_string(shown));
    if (yaml_visit_located(fd, add_document, input, &err) < 0) {
        struct place place = { error_line(&err, &cause), NULL };
        finding_fail(add_entry(input, object_wrap(KINDS, NULL), place)->findings, NULL, "", "%s",
                     cause);
    }
}

static void check_envelope(const struct input *input, const struct entry *entry)
{
    const struct entry *earlier = &input->entries[entry->replaced];
    struct decoder decoder = { .strict = true, .findings = entry->findings };
    json_t *data = json_at(entry->object.json, "data");

    if (entry->object.kind == KINDS)
        manifest_kind(entry->object.json, &decoder);
    else if (entry->object.kind == KIND_CONFIG_MAP)
        decode_member("data", json_is_null(data) ? NULL : data, decode_text_map, (void *)&data,
                      &decoder);
    else
        manifest_check_envelope(entry->object.json, &decoder);
    if (earlier != entry)
        finding_warn(entry->findings, "metadata.name", "replaces the one at %s:%u",
                     earlier->object.file, earlier->place.line);
}

static void check_entry(const struct input *input, const struct cluster_view *cluster_view,
                        const struct entry *entry)
{
    const struct object *object = &entry->object;
    const char *pod_spec = pod_spec_field(object);

    if (!object->json || (input->failed && input->problems > MAX_PROBLEMS))
        return;
    check_envelope(input, entry);
    if (object->kind < POLICY_KINDS)
        admit_policy(cluster_view, object, entry->findings);
    if (object->kind == KIND_CONFIG)
        admit_strategies(cluster_view, object, NULL, entry->findings);
    if (object->kind == KIND_CONFIG_MAP)
        admit_slo_config(cluster_view, object, NULL, entry->findings);
    if (pod_spec)
        admit_pod(cluster_view, json_at(object->json, pod_spec), pod_spec, entry->findings);
}

static void count_findings(struct input *input, struct entry *entry)
{
    json_t *findings = entry->findings;
    json_t *error = json_incref(findings_first_error(findings, 0));
    size_t before = input->problems;

    input->problems += json_array_size(findings);
    if (before > MAX_PROBLEMS) {
        json_decref(findings); /* json_array_clear() would not free the array's memory */
        entry->findings = json_array();
        json_array_append(entry->findings, input->failed ? NULL : error);
    } else if (input->problems > MAX_PROBLEMS) {
        AUTO_JSON json_t *note = json_array(); /* `findings` may be at its limit of warnings */
        finding_warn(note, "", "there are too many problems to list those of later objects");
        json_array_extend(findings, note);
    }
    input->failed |= error != NULL;
    json_decref(error);
}

static void check_all(struct input *input)
{
    AUTO_ROWS struct rows objects = { 0 };
    const char *identity;
    json_t *index;

    json_object_foreach (input->by_identity, identity, index) {
        const struct object *object = &input->entries[json_integer_value(index)].object;
        if (object->kind < POLICY_KINDS && !targeting_is_in(object, input->options->namespace))
            continue;
        *(struct object *)rows_add(&objects, object->kind) = *object;
        json_incref(object->json);
    }
    /* Of equal configs, an agent follows the oldest. Other kinds keep the input's order. */
    rows_sort_objects(&objects, OBJECTS(CONFIG));
    AUTO_CLUSTER_VIEW struct cluster_view cluster_view =
        cluster_view_new(input->options, &objects, NULL);

    for (size_t i = 0; i < input->count; i++) {
        check_entry(input, &cluster_view, &input->entries[i]);
        count_findings(input, &input->entries[i]);
    }
    for (enum kind kind = 0; kind < POLICY_KINDS; kind++) {
        AUTO_JSON json_t *findings = json_array();
        admit_one_per_node(&cluster_view, kind, NULL, NULL, findings);
        JSON_EACH (findings, finding) {
            AUTO_FREE char *later = identity_of(input, kind, "", json_text(finding, "object"));
            if (find_entry(input, later))
                json_array_append(find_entry(input, later)->findings, finding);
        }
    }
}

static json_t *describe(const struct entry *entry, json_t *finding)
{
    static const char *const shown[] = { "severity", "reason", "message", NULL };
    const char *field = json_text(finding, "field");
    uint32_t line = place_line(place_at(entry->place, field),
                               (uint32_t)json_integer_value(json_at(finding, "textLine")));
    json_t *problem =
        json_pack("{ss,so*}", "file", entry->object.file, "line", line ? json_integer(line) : NULL);
    json_t *object = json_object();

    json_set_unless_empty(object, "kind", printable_name(json_text(entry->object.json, "kind")));
    json_set_unless_empty(object, "namespace", printable_name(entry->object.namespace));
    json_set_unless_empty(object, "name", printable_name(entry->object.name));
    json_set_unless_empty(problem, "object", object);
    json_set_unless_empty(problem, "field", json_string(field));
    json_object_update_new(problem, json_project(finding, shown));
    return problem;
}

/* FILE:LINE: SEVERITY: KIND NAME: FIELD: MESSAGE [REASON] */
static void print_problem(const json_t *problem)
{
    const char *name = json_text(problem, "object.name"), *reason = json_text(problem, "reason");
    AUTO_FREE char *text = finding_text(problem);

    printf("%s:", json_text(problem, "file"));
    if (json_at(problem, "line"))
        printf("%lld:", json_integer_value(json_at(problem, "line")));
    printf(" %s: ", json_text(problem, "severity"));
    if (json_at(problem, "object.kind"))
        printf("%s%s%s: ", json_text(problem, "object.kind"), *name ? " " : "", name);
    printf(*reason ? "%s [%s]\n" : "%s%s\n", text, reason);
}

int command_validate(const struct options *options)
{
    __attribute__((cleanup(input_free))) struct input input = { options, json_array(),
                                                                .by_identity = json_object() };
    AUTO_JSON json_t *problems = json_array();
    size_t errors = 0;
    struct error err;

    if (!options->files[0])
        return command_fail("name the manifests with -f PATH; see `wattle validate --help`");
    if (manifest_visit(options->files, read_file, &input, &err) < 0)
        return command_fail("%s", err.text);
    if (input.objects > MAX_OBJECTS)
        return command_fail("the input has more than the limit of %d objects", MAX_OBJECTS);
    check_all(&input);

    for (size_t i = 0; i < input.count; i++) {
        JSON_EACH (input.entries[i].findings, finding) {
            errors += finding_is_error(finding);
            json_array_append_new(problems, describe(&input.entries[i], finding));
        }
    }
    AUTO_JSON json_t *report = json_pack("{sb,sI,sO}", "valid", errors == 0, "objects",
                                         (json_int_t)input.objects, "problems", problems);
    if (!print_json(options, report)) {
        JSON_EACH (problems, problem)
            print_problem(problem);
        printf("%zu object%s: %s\n", input.objects, input.objects == 1 ? "" : "s",
               errors ? "not valid" : "valid");
    }
    return errors ? EXIT_NO : EXIT_YES;
}
