/* AdmissionReview v1: which checks a request calls for, and the response to it. */
#include "wattle/base/log.h"
#include "wattle/json/json_fields.h"
#include "webhook.h"

#define REVIEW_VERSION "admission.k8s.io/v1"

enum {
    MAX_LISTED = 12, /* of errors, and of warnings; an API server passes on only 4 KiB */
};

struct subject {
    const struct cluster_view *cluster_view;
    const struct object *object;
    const struct object *old; /* NULL if the object is being created */
    json_t *findings;
};

/* An error that the stored object has too becomes a warning, or it would block every other edit. */
static void check_with_ratchet(const struct subject *subject)
{
    AUTO_JSON json_t *findings = json_array();
    AUTO_JSON json_t *before = json_array();
    AUTO_JSON json_t *stored = json_object();

    admit_policy(subject->cluster_view, subject->object, findings);
    if (subject->old && findings_first_error(findings, 0))
        admit_policy(subject->cluster_view, subject->old, before);
    JSON_EACH (before, finding) {
        AUTO_FREE char *text = finding_text(finding);
        json_object_set_new(stored, text, json_true());
    }
    JSON_EACH (findings, finding) {
        AUTO_FREE char *text = finding_text(finding);
        if (finding_is_error(finding) && json_object_get(stored, text))
            finding_soften(finding, AS_BEFORE);
    }
    json_array_extend(subject->findings, findings);
}

static bool same(const json_t *a, const json_t *b)
{
    return a == b || json_equal(a, b);
}

static void review_power(const struct subject *subject)
{
    const struct object *object = subject->object;

    if (object->kind == KIND_POD && !subject->old && !text_equal(object->namespace, "kube-system"))
        admit_pod(subject->cluster_view, object->spec, "spec", subject->findings);
    if (object->kind >= POLICY_KINDS || (subject->old && same(object->spec, subject->old->spec)))
        return;
    check_with_ratchet(subject);
    if (object->kind == KIND_CONFIG)
        admit_strategies(subject->cluster_view, object, subject->old, subject->findings);
    admit_one_per_node(subject->cluster_view, object->kind, object, subject->old,
                       subject->findings);
}

static void review_config_map(const struct subject *subject)
{
    if (subject->object->kind == KIND_CONFIG_MAP &&
        is_slo_config(subject->object, subject->cluster_view->options))
        admit_slo_config(subject->cluster_view, subject->object, subject->old, subject->findings);
}

static void review_node(const struct subject *subject)
{
    const struct object *node = subject->object;

    if (node->kind != KIND_NODE || (subject->old && same(node->labels, subject->old->labels)))
        return;
    admit_node_for_slo(subject->cluster_view, node, subject->findings);
    admit_node_for_policy(subject->cluster_view, node, subject->old, subject->findings);
    if (subject->old)
        return;

    /* A new Node is never denied, so that it can always join. */
    JSON_EACH (subject->findings, finding) {
        AUTO_FREE char *text = finding_text(finding);
        log_warning("new Node %s: %s", node->name, text);
        finding_soften(finding, "");
    }
}

/* Any pod can send a review, so only a hook that can be turned off may reveal nodes. */
static const struct hook {
    const char *path;
    void (*review)(const struct subject *subject);
    bool optional;
    size_t switch_offset; /* of its switch in struct options */
} hooks[] = {
    { "/validate-power", review_power, .optional = false },
    { "/validate-configmap", review_config_map, true,
      offsetof(struct options, webhook_koordinator) },
    { "/validate-node", review_node, true, offsetof(struct options, webhook_nodes) },
};

const struct hook *hook_at(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(hooks); i++)
        if (text_equal(hooks[i].path, path))
            return &hooks[i];
    return NULL;
}

bool hook_is_on(const struct hook *hook, const struct options *options)
{
    return !hook->optional || *(const bool *)((const char *)options + hook->switch_offset);
}

/* The texts of the errors, or of the warnings. */
static json_t *list_findings(const json_t *findings, bool errors)
{
    json_t *texts = json_array();
    size_t count = 0;

    JSON_EACH (findings, finding) {
        const char *reason = errors ? json_text(finding, "reason") : "";
        if (finding_is_error(finding) != errors || ++count > MAX_LISTED)
            continue;
        AUTO_FREE char *text = finding_text(finding);
        json_array_append_new(texts, json_sprintf("%s%s%s", reason, *reason ? ": " : "", text));
    }
    if (count > MAX_LISTED)
        json_array_append_new(
            texts, json_sprintf("and %zu more, which `wattle validate` lists", count - MAX_LISTED));
    return texts;
}

/* NULL if there is no error. */
static json_t *denial_of(const json_t *findings)
{
    const json_t *first = findings_first_error(findings, 0);
    AUTO_BUFFER struct buffer text = { 0 };

    /* Koordinator reports only the first error, and in plain text if that has no `reason`. */
    if (!first || json_at(first, "denial"))
        return json_incref(json_at(first, "denial"));
    AUTO_JSON json_t *errors = list_findings(findings, true);
    JSON_EACH (errors, error)
        if (error_index == 0 || json_at(first, "reason"))
            buffer_join(&text, "\n", json_string_value(error));
    return json_string(text.data);
}

static struct object object_in(json_t *request, const char *key)
{
    const char *kind = json_text(request, "kind.kind");
    json_t *json = json_object_get(request, key);
    struct object object = object_wrap(kind_named(*kind ? kind : json_text(json, "kind")), json);

    object.file = "";
    object.namespace = *object.namespace ? object.namespace : json_text(request, "namespace");
    return object;
}

static void check_request(const struct hook *hook, const struct cluster_view *cluster_view,
                          json_t *request, json_t *findings)
{
    struct object object = object_in(request, "object"), old = object_in(request, "oldObject");
    bool updating = text_equal(json_text(request, "operation"), "UPDATE");
    struct cluster_view seen = *cluster_view;

    seen.hides_nodes = !hook->optional;
    if (json_deeper_than(request, MAX_NESTING + 1) && !json_deeper_than(old.json, MAX_NESTING))
        finding_fail(findings, REASON_INVALID, "", TOO_DEEP);
    else
        hook->review(&(struct subject){
            &seen, &object, updating && json_is_object(old.json) ? &old : NULL, findings });
}

/* What the checks read of a review, apart from the content of its two objects. */
#define HEADER_PATHS                                                          \
    "apiVersion", "kind", "request.uid", "request.kind", "request.operation", \
        "request.subResource", "request.name", "request.namespace",           \
        "request.object.metadata.name", "request.object.metadata.namespace",  \
        "request.object.metadata.labels", "request.oldObject.metadata.labels"

/* Answering 400 instead would have the API server store the object unchecked. */
json_t *review_parse(const char *text, size_t bytes)
{
    static const char *const new_paths[] = { HEADER_PATHS, "request.object.spec",
                                             "request.object.data", NULL };
    static const char *const old_paths[] = { "request.oldObject.spec", NULL };
    static const char *const header_paths[] = { HEADER_PATHS, NULL };
    struct error new_err, old_err = { 0 };

    json_t *review = json_parse_fields(text, bytes, NULL, &new_err);
    if (!review && new_err.code != EBADMSG)
        review = json_parse_fields(text, bytes, new_paths, &new_err);
    if (review || new_err.code == EBADMSG)
        return review;

    /* If the stored spec fails in the same way, the two are equal, and other edits may pass. */
    json_decref(json_parse_fields(text, bytes, old_paths, &old_err));
    review = json_parse_fields(text, bytes, header_paths, &(struct error){ 0 });
    json_object_set_new(json_at(review, "request.object"), "spec", json_string(new_err.text));
    json_object_set_new(json_at(review, "request.oldObject"), "spec", json_string(old_err.text));
    return review;
}

json_t *review_answer(const struct hook *hook, const struct cluster_view *cluster_view,
                      json_t *review, struct error *err)
{
    json_t *request = json_at(review, "request");
    bool writes = text_has_word("CREATE UPDATE", json_text(request, "operation"));
    AUTO_JSON json_t *findings = json_array();

    if (!text_equal(json_text(review, "apiVersion"), REVIEW_VERSION) ||
        !text_equal(json_text(review, "kind"), "AdmissionReview") || !*json_text(request, "uid") ||
        (writes && !json_is_object(json_at(request, "object")))) {
        error_set(err, EINVAL,
                  "expected an AdmissionReview of " REVIEW_VERSION
                  " in JSON, whose request has a uid and an object");
        return NULL;
    }
    if (writes && !*json_text(request, "subResource"))
        check_request(hook, cluster_view, request, findings);

    json_t *denial = denial_of(findings);
    json_t *response = json_pack("{sO,sb}", "uid", json_at(request, "uid"), "allowed", !denial);
    json_set_unless_empty(response, "warnings", list_findings(findings, false));
    if (denial) {
        log_info("denied %s %s: %s", json_text(request, "kind.kind"), json_text(request, "name"),
                 json_string_value(denial));
        json_object_set_new(response, "status",
                            json_pack("{si,so}", "code", HTTP_BAD_REQUEST, "message", denial));
    }
    return json_pack("{ss,ss,so}", "apiVersion", REVIEW_VERSION, "kind", "AdmissionReview",
                     "response", response);
}
