#include "wattle/model/manifest.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wattle/json/findings.h"
#include "wattle/json/yaml.h"
#include "wattle/kube/selector.h"
#include "wattle/model/model.h"
#include "wattle/model/targeting.h"

#define POWER_NODE_LABEL "feature.node.kubernetes.io/power-node"

bool manifest_has_name(const char *name)
{
    AUTO_JSON json_t *as_text = json_string(name); /* NULL unless it is UTF-8 */
    return as_text && name[0] != '.' &&
           (text_ends_with(name, ".yaml") || text_ends_with(name, ".yml") ||
            text_ends_with(name, ".json"));
}

/* scandirat() would open the directory again, which a sandboxed worker may not do. */
int manifest_list(int directory_fd, json_t **names, struct error *err)
{
    const size_t name_bytes = NAME_MAX + 1;
    AUTO_BUFFER struct buffer found = { 0 };
    AUTO_CLOSE int fd = dup(directory_fd);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);

    if (!directory)
        return error_system(err, errno, "list the directory");
    take_fd(&fd);
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (manifest_has_name(entry->d_name) && entry->d_type != DT_DIR)
            memccpy(buffer_extend(&found, name_bytes), entry->d_name, '\0', name_bytes);
    closedir(directory);

    *names = json_array();
    if (found.length)
        qsort(found.data, found.length / name_bytes, name_bytes, text_compare);
    for (size_t at = 0; at < found.length; at += name_bytes)
        json_array_append_new(*names, json_string(found.data + at));
    return 0;
}

static int visit_path(const char *path, bool may_be_directory, manifest_visit_fn *visit,
                      void *context, struct error *err)
{
    bool is_stdin = text_equal(path, "-");
    AUTO_CLOSE int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    AUTO_JSON json_t *names = NULL;
    struct stat file;

    if (fd < 0 || fstat(fd, &file) < 0)
        return error_system(err, errno, "open %s", path);
    if (!S_ISDIR(file.st_mode))
        visit(fd, is_stdin ? "standard input" : path, context);
    else if (may_be_directory && manifest_list(fd, &names, err) < 0)
        return error_wrap(err, "%s", path);

    JSON_EACH (names, name) {
        AUTO_FREE char *member = text_format("%s%s%s", path, text_ends_with(path, "/") ? "" : "/",
                                             json_string_value(name));
        if (visit_path(member, false, visit, context, err) < 0)
            return -err->code;
    }
    return 0;
}

int manifest_visit(const char *const *paths, manifest_visit_fn *visit, void *context,
                   struct error *err)
{
    for (; *paths; paths++)
        if (visit_path(*paths, true, visit, context, err) < 0)
            return -err->code;
    return 0;
}

struct envelope {
    const char *name, *namespace;
    json_t *labels;
};

static int decode_metadata(json_t *value, void *out, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "name", decode_name, offsetof(struct envelope, name), REQUIRED },
        { "namespace", decode_name, offsetof(struct envelope, namespace), OPTIONAL },
        { "labels", decode_text_map, offsetof(struct envelope, labels), OPTIONAL },
        { .key = "annotations" },
        { .key = "creationTimestamp" },
        { .key = "deletionGracePeriodSeconds" },
        { .key = "deletionTimestamp" },
        { .key = "finalizers" },
        { .key = "generateName" },
        { .key = "generation" },
        { .key = "managedFields" },
        { .key = "ownerReferences" },
        { .key = "resourceVersion" },
        { .key = "selfLink" },
        { .key = "uid" },
        { 0 },
    };
    const struct envelope *envelope = out;

    decoder->strict = decoder->findings != NULL;
    if (decode_fields(value, fields, out, decoder) < 0)
        return -EINVAL;
    if (!is_object_name(envelope->name))
        return decode_fail_at(decoder, "name",
                              "\"%.80s\" must be lower-case letters, digits, '-' and '.'",
                              envelope->name);
    return 0;
}

int manifest_kind(json_t *document, struct decoder *decoder)
{
    const char *version = json_text(document, "apiVersion"), *name = json_text(document, "kind");
    enum kind kind = kind_named(name);
    struct nearest nearest = { .typed = name };

    if (json_is_string(document))
        return decode_fail(
            decoder, "not a Kubernetes object, but text: does a plain space follow each colon?");
    if (!*name || !*version)
        return decode_fail(decoder, "not a Kubernetes object: apiVersion or kind is missing");
    if (kind == KINDS && text_after(version, POWER_GROUP) && !text_equal(name, "PowerPod")) {
        for (enum kind known = 0; known <= KIND_POWER_NODE; known++)
            nearest_consider(&nearest, kinds[known].name);
        return decode_fail_at(decoder, "kind", POWER_GROUP " has no %.60s%s", name,
                              nearest_hint(&nearest).text);
    }
    if (kind == KINDS || text_equal(version, kinds[kind].api_version))
        return (int)kind;
    if (kind >= POLICY_KINDS)
        return KINDS;
    return decode_fail_at(decoder, "apiVersion", "%s is in %s, not %.80s", name,
                          kinds[kind].api_version, version);
}

int manifest_check_envelope(json_t *document, struct decoder *decoder)
{
    static const struct field fields[] = {
        { "apiVersion", NULL, 0, REQUIRED },
        { "kind", NULL, 0, REQUIRED },
        { "metadata", decode_metadata, 0, REQUIRED },
        { "spec", NULL, 0, OPTIONAL },
        { "status", NULL, 0, OPTIONAL },
        { 0 },
    };
    struct envelope envelope = { "", "", NULL };

    return decode_fields(document, fields, &envelope, decoder);
}

json_t *manifest_typed_item(json_t *item, const json_t *list)
{
    const char *kind = json_text(list, "kind");

    if (json_at(item, "kind") || !text_ends_with(kind, "List"))
        return json_incref(item);
    json_t *copy = json_copy(item);
    json_object_set_new(copy, "kind", json_stringn(kind, strlen(kind) - strlen("List")));
    json_object_set(copy, "apiVersion", json_at(list, "apiVersion"));
    return copy;
}

struct file_contents {
    json_t *file, *objects;
};

static int add_object(json_t *document, const struct file_contents *file_contents,
                      struct error *err)
{
    static const char *const kept[] = {
        "kind",
        "metadata.name",
        "metadata.namespace",
        "metadata.creationTimestamp",
        "metadata.labels",
        "spec",
        NULL,
    };
    const char *name = json_text(document, "kind");
    struct decoder decoder = { .strict = true };

    int kind = manifest_kind(document, &decoder);
    if (kind < 0)
        return error_set(err, EINVAL, "%s", decoder.err.text);
    if (kind >= POLICY_KINDS && kind != KIND_NODE)
        return 0;
    if (manifest_check_envelope(document, &decoder) < 0)
        return error_set(err, EINVAL, "%s: %s", name, decoder.err.text);

    AUTO_JSON json_t *json = json_project(document, kept);
    json_object_set(json, "file", file_contents->file);

    /* The other objects depend on the PowerConfig, so an invalid one fails its whole file. */
    struct object object = object_wrap(kind, json);
    if (kind == KIND_CONFIG && model_check(&object, err) < 0)
        return error_wrap(err, "%s %s", name, object.name);
    json_array_append(file_contents->objects, json);
    return 0;
}

static int add_document(json_t *document, struct place place, void *file_contents,
                        struct error *err)
{
    json_t *items = json_at(document, "items");

    if (!json_is_array(items)) /* as in kubectl, `items` makes a list of any kind */
        return add_object(document, file_contents, err);
    JSON_EACH (items, item) {
        AUTO_JSON json_t *typed = manifest_typed_item(item, document);
        if (add_document(typed, place, file_contents, err) < 0)
            return error_wrap(err, "items[%zu]", item_index);
    }
    return 0;
}

/* Whether a file is only white space. A comment or a "---" shows that it is empty on purpose. */
static bool is_blank(int fd)
{
    static const char blanks_and_byte_order_marks[] = " \t\r\n\xef\xbb\xbf\xfe\xff";
    AUTO_BUFFER struct buffer text = { 0 };

    if (lseek(fd, 0, SEEK_SET) < 0 || buffer_read(&text, fd, MAX_DOCUMENT_BYTES) < 0)
        return false;
    for (size_t i = 0; i < text.length; i++)
        if (!strchr(blanks_and_byte_order_marks, text.data[i])) /* or a NUL, for UTF-16 */
            return false;
    return true;
}

int manifest_read(int fd, const char *file, json_t **objects, struct error *err)
{
    char printable[NAME_BYTES];

    TEXT_COPY(printable, file);
    AUTO_JSON json_t *name = json_string(printable);
    AUTO_JSON json_t *found = json_array();
    if (yaml_visit(fd, add_document, &(struct file_contents){ name, found }, err) < 0)
        return error_wrap(err, "%s", file);
    *objects = json_array_size(found) == 0 && is_blank(fd) ? json_null() : json_incref(found);
    return 0;
}

/* The Node to assume if no file has one. It gets the labels that make the PowerConfig select it. */
static json_t *implied_node(const struct rows *objects, const struct options *options)
{
    const struct object *config = config_in_force(objects, options->namespace);
    const char *name = options->node_name;
    json_t *labels = json_pack("{ss,ss}", HOSTNAME_LABEL, name, POWER_NODE_LABEL, "true");

    if (config)
        json_object_update_missing(labels, json_at(config->spec, "powerNodeSelector"));
    return json_pack("{s{ss,so}}", "metadata", "name", name, "labels", labels);
}

/* Adds an object to `set`. As with kubectl apply, a later object replaces an earlier one. */
static void add_to_set(json_t *json, const struct options *options, json_t *set, struct rows *out)
{
    enum kind kind = kind_named(json_text(json, "kind"));
    if (kind == KINDS)
        return;

    struct object object = object_wrap(kind, json);
    struct origin origin = origin_of(&object);
    AUTO_FREE char *key = text_format("%s/%s", kinds[kind].name, object.name);
    const json_t *earlier = json_object_get(set, key);
    struct error err;

    /* An export of a cluster also holds other Nodes and generated objects, which are skipped. */
    if ((kind == KIND_NODE && !text_equal(object.name, options->node_name)) ||
        json_object_get(object.labels, LABEL_GENERATED))
        return;
    if (targeting_check_namespace(&object, options->namespace, &err) < 0) {
        problem_add(out, &origin, SEVERITY_ERROR, "%s: metadata.namespace: %s", object.file,
                    err.text);
        return;
    }
    if (kind == KIND_BUDGET) {
        problem_add(out, &origin, SEVERITY_ERROR,
                    "%s: " NOT_IN_FORCE
                    "a budget needs a cluster, whose operator shares it out; for "
                    "one node, set packagePowerLimitWatts",
                    object.file);
        return;
    }
    if (earlier)
        problem_add(out, &origin, SEVERITY_WARNING, "%s: replaces the one in %s", object.file,
                    json_text(earlier, "file"));
    json_object_set(set, key, json);
}

void manifest_assemble(json_t *files, const struct options *options, struct rows *out)
{
    AUTO_JSON json_t *set = json_object();
    const char *key;
    json_t *value;

    json_object_foreach (files, key, value) {
        if (json_is_null(value))
            problem_add(out, &this_node, SEVERITY_WARNING, "%s: " MANIFEST_IS_BLANK, key);
        JSON_EACH (value, object)
            add_to_set(object, options, set, out);
    }
    json_object_foreach (set, key, value)
        rows_add_document(out, kind_named(json_text(value, "kind")), json_incref(value));
    rows_sort_objects(out, ALL_ROWS);
    if (out->of[KIND_NODE].count == 0)
        rows_add_document(out, KIND_NODE, implied_node(out, options));
}
