/* `wattle uninstall`: has every node restored, then removes all that the operator made. */
#include <stdio.h>
#include <stdlib.h>

#include "client.h"
#include "manager/commands/commands.h"
#include "wattle/model/model.h"

/* Set in the chart's Job unless Helm itself runs it; see templates/uninstall.yaml. */
#define RENDERED_HOOK "WATTLE_HOOK_WAS_RENDERED"

enum {
    PAUSE_MS = 500,
    NAMED_NODES = 10,
};

struct names {
    struct buffer text; /* the first NAMED_NODES names */
    size_t count;
};

static void add_name(struct names *names, const char *name)
{
    if (names->count++ < NAMED_NODES)
        buffer_join(&names->text, ", ", name);
}

static void free_names(struct names *names)
{
    buffer_free(&names->text);
}

#define AUTO_NAMES __attribute__((cleanup(free_names)))

struct uninstall {
    struct client client;
    const struct options *options;
    char *namespace;
    struct error err;      /* why the current step is not done yet */
    struct names left_out; /* nodes that are down and have no PowerNode */
};

/* A step fails with -EAGAIN to wait, -EIO if a call failed, or FATAL if retrying cannot help. */
enum { FATAL = -ECANCELED };

/* Returns 0 with the reply in the client, -ENOENT if there is no such object, or -EIO. */
static int call_object(struct uninstall *self, const char *method, enum kind kind, const char *name,
                       const char *body)
{
    AUTO_BUFFER struct buffer path = { 0 };

    http_add_path(&path, kind, self->namespace, name);
    int result = client_call(&self->client, method, path.data, body, &self->err);
    return result == -EACCES ? -EIO : result;
}

struct listing {
    enum kind kind;
    const char *const *fields;
    struct rows *out;
};

static int add_page(json_t *page, void *context, struct error *err)
{
    const struct listing *listing = context;

    (void)err;
    JSON_EACH (json_at(page, "items"), item)
        rows_add_document(listing->out, listing->kind,
                          object_project(listing->kind, item, listing->fields));
    return 0;
}

/* An empty `namespace` lists all namespaces. */
static int list_in(struct uninstall *self, const char *namespace, enum kind kind,
                   const char *const *fields, struct rows *out)
{
    AUTO_BUFFER struct buffer path = { 0 };

    http_add_path(&path, kind, namespace, "");
    int result = client_list(&self->client, path.data, add_page,
                             &(struct listing){ kind, fields, out }, &self->err);
    return result == -ENOENT ? 0 : result; /* the kind's CRD is already deleted */
}

static int list(struct uninstall *self, enum kind kind, const char *const *fields, struct rows *out)
{
    return list_in(self, self->namespace, kind, fields, out);
}

/* Catches a wrong --namespace. A node with only a shared pool shows up only in its PowerNode. */
static int check_namespace(struct uninstall *self)
{
    static const char *const fields[] = { "metadata.namespace", "status.hardware", NULL };
    AUTO_ROWS struct rows rows = { 0 };
    const char *other = NULL;

    int result = list_in(self, "", KIND_POWER_NODE, fields, &rows);
    if (result < 0)
        return result == -EACCES ? 0 : -EIO; /* the Nodes' capacity is checked in any case */
    OBJECT_EACH (&rows, KIND_POWER_NODE, power_node) {
        if (text_equal(power_node->namespace, self->namespace))
            return 0;
        if (power_node_has_report(power_node))
            other = power_node->namespace;
    }
    return other ? error_set(&self->err, -FATAL,
                             "namespace %s has no PowerNode, but agents report to namespace %s; "
                             "try --namespace=%s",
                             self->namespace, other, other)
                 : 0;
}

/* Deletes with foreground propagation, so that the object disappears only after its pods. */
static int remove_with_pods(struct uninstall *self, enum kind kind, const char *name)
{
    int result = call_object(self, "GET", kind, name, NULL);

    if (result == 0 && !json_at(self->client.reply, "metadata.deletionTimestamp"))
        result = call_object(self, "DELETE", kind, name, "{\"propagationPolicy\":\"Foreground\"}");
    if (result == 0)
        return error_set(&self->err, EAGAIN, "%s %s still has pods", kinds[kind].name, name);
    return result == -ENOENT ? 0 : result;
}

static int stop_operator(struct uninstall *self)
{
    const char *name = self->options->operator_name;
    return name ? remove_with_pods(self, KIND_DEPLOYMENT, name) : 0;
}

static bool has_released(const struct object *power_node)
{
    return text_equal(json_text(ready_condition(power_node->json), "reason"), REASON_RELEASED);
}

static bool advertises_profiles(const struct object *node)
{
    const char *resource;
    json_t *quantity;

    json_object_foreach (json_at(node->status, "capacity"), resource, quantity)
        if (text_after(resource, RESOURCE_PREFIX))
            return true;
    return false;
}

static const char *const node_fields[] = { "metadata.name", "metadata.annotations",
                                           "status.conditions", "status.capacity", NULL };

static int release_nodes(struct uninstall *self)
{
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_NAMES struct names waiting = { 0 };

    if (list(self, KIND_POWER_NODE, node_fields, &rows) < 0 ||
        list(self, KIND_NODE, node_fields, &rows) < 0)
        return -EIO;
    OBJECT_EACH (&rows, KIND_POWER_NODE, power_node) {
        const struct object *node = rows_find_object(&rows, KIND_NODE, power_node->name);
        if (!node || (has_released(power_node) && !advertises_profiles(node)))
            continue;
        if (!power_node_is_released(power_node) &&
            call_object(self, "PATCH", KIND_POWER_NODE, power_node->name,
                        "{\"metadata\":{\"annotations\":{\"" ANNOTATION_RELEASE
                        "\":\"true\"}}}") == -EIO)
            return -EIO;
        add_name(&waiting, power_node->name);
    }
    if (waiting.count == 0)
        return 0;
    return error_set(&self->err, EAGAIN,
                     "%zu not restored: %s. If a node is down, bring it back; or go on without it, "
                     "leaving it tuned until it reboots, with `kubectl -n %s delete powernode "
                     "NODE`. Then uninstall again",
                     waiting.count, buffer_text(&waiting.text), self->namespace);
}

/* Fails while a node that is up still advertises a profile: its PowerNode must be elsewhere. */
static int check_capacity(struct uninstall *self)
{
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_NAMES struct names strays = { 0 };

    if (list(self, KIND_NODE, node_fields, &rows) < 0)
        return -EIO;
    free_names(&self->left_out);
    self->left_out.count = 0;
    OBJECT_EACH (&rows, KIND_NODE, node)
        if (advertises_profiles(node))
            add_name(node_is_down(node->json) ? &self->left_out : &strays, node->name);
    if (strays.count == 0)
        return 0;
    return error_set(&self->err, EAGAIN,
                     "%zu still advertising profiles, with no PowerNode in namespace %s: %s. Check "
                     "--namespace. If no agent is left there, remove " RESOURCE_PREFIX
                     "* from the Node's status.capacity",
                     strays.count, self->namespace, buffer_text(&strays.text));
}

static int stop_agents(struct uninstall *self)
{
    int result = call_object(self, "GET", KIND_DAEMON_SET, AGENT_DAEMON_SET, NULL);
    if (result < 0)
        return result == -ENOENT ? 0 : result;

    struct object daemon_set = object_wrap(KIND_DAEMON_SET, self->client.reply);
    if (object_author(&daemon_set) == AUTHOR_USER &&
        !json_at(daemon_set.json, "metadata.deletionTimestamp"))
        return error_set(&self->err, -FATAL,
                         "the nodes are restored, but DaemonSet " AGENT_DAEMON_SET
                         " is yours: delete it, and run this again");
    return remove_with_pods(self, KIND_DAEMON_SET, AGENT_DAEMON_SET);
}

/* Objects that KPM generated and the operator never adopted stay, except for PowerNodes. */
static bool is_removable(const struct object *object, const struct rows *objects)
{
    enum author author = object_author(object);

    if (object->kind == KIND_POWER_NODE)
        return author != AUTHOR_USER;
    if (object->kind == KIND_PROFILE)
        return profile_is_generated(object);
    return author == AUTHOR_WATTLE && object_is_mirror(object, objects);
}

/* Deletes an object only if it is unchanged since the list, because a user may have edited it. */
static int remove_object(struct uninstall *self, const struct object *object)
{
    AUTO_JSON json_t *options = json_pack("{s{ss}}", "preconditions", "resourceVersion",
                                          json_text(object->json, "metadata.resourceVersion"));
    AUTO_FREE char *body = json_compact(options);

    return call_object(self, "DELETE", object->kind, object->name, body);
}

static int remove_generated(struct uninstall *self)
{
    static const enum kind generated[] = { KIND_POWER_NODE, KIND_WORKLOAD, KIND_CRON_JOB,
                                           KIND_PROFILE };
    static const char *const fields[] = { "metadata.name", "metadata.labels",
                                          "metadata.resourceVersion", "spec", NULL };

    for (size_t i = 0; i < COUNT_OF(generated); i++) {
        AUTO_ROWS struct rows rows = { 0 };
        if (list(self, generated[i], fields, &rows) < 0)
            return -EIO;
        OBJECT_EACH (&rows, generated[i], object)
            if (is_removable(object, &rows) && remove_object(self, object) == -EIO)
                return -EIO;
    }
    if (call_object(self, "DELETE", KIND_SHARE, "", NULL) == -EIO)
        return -EIO;
    return call_object(self, "DELETE", KIND_LEASE, OPERATOR_LEASE, NULL) == -EIO ? -EIO : 0;
}

int command_uninstall(const struct options *options)
{
    /* Steps are retried until done. PowerNodes go last: an agent without one would tune again. */
    static const struct {
        const char *doing;
        int (*attempt)(struct uninstall *self);
    } steps[] = {
        { "Checking the namespace", check_namespace },
        { "Stopping the operator", stop_operator },
        { "Restoring the nodes", release_nodes },
        { "Checking that no node advertises a profile", check_capacity },
        { "Stopping the agents", stop_agents },
        { "Removing generated objects", remove_generated },
    };
    static struct uninstall self;

    self.options = options;
    if (getenv(RENDERED_HOOK)) {
        puts("This hook was applied with the rest of a rendered chart, so it does nothing.");
        return EXIT_YES;
    }
    if (client_open(&self.client, options, &self.err) < 0)
        return command_fail("%s", self.err.text);
    self.namespace = client_find_namespace(&self.client, options);

    int64_t give_up_ms = monotonic_ms() + INT64_C(1000) * options->timeout_s;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        printf("%s...\n", steps[i].doing);
        fflush(stdout);
        for (int result; (result = steps[i].attempt(&self)) < 0; sleep_ms(PAUSE_MS)) {
            if (result == FATAL) {
                command_fail("%s", self.err.text);
                return EXIT_NO;
            }
            if (monotonic_ms() < give_up_ms)
                continue;
            command_fail("gave up after %u s: %s", options->timeout_s, self.err.text);
            return result == -EAGAIN ? EXIT_NO : EXIT_UNABLE;
        }
    }
    if (self.left_out.count > 0)
        printf("%zu left out, being down, and tuned until a reboot: %s\n", self.left_out.count,
               buffer_text(&self.left_out.text));
    printf("Every %smanaged node has its original settings. Your own objects are still there.\n",
           self.left_out.count > 0 ? "other " : "");
    puts("A new pod that asks for " RESOURCE_PREFIX "PROFILE will stay Pending: take that resource "
         "out of your pod templates.");
    return EXIT_YES;
}
