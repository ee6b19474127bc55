/* `wattle uninstall`: has every node restored, then removes all that the operator made. */
#include <stdio.h>

#include "client.h"
#include "commands.h"
#include "wattle/model.h"

enum {
    PAUSE_MS = 500,
    NAMED_NODES = 10,
};

struct uninstall {
    struct client client;
    const struct options *options;
    struct error obstacle; /* why the current step is not done */
};

/* Returns 0 with the reply in the client, -ENOENT if there is no such object, or -EIO. */
static int call_object(struct uninstall *self, const char *method, enum kind kind, const char *name,
                       const char *body)
{
    AUTO_BUFFER struct buffer path = { 0 };

    http_add_path(&path, kind, self->options->namespace, name);
    int result = client_call(&self->client, method, path.data, body, &self->obstacle);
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
        rows_add_document(listing->out, listing->kind, json_project(item, listing->fields));
    return 0;
}

static int list(struct uninstall *self, enum kind kind, const char *const *fields, struct rows *out)
{
    AUTO_BUFFER struct buffer path = { 0 };

    http_add_path(&path, kind, self->options->namespace, "");
    int result = client_list(&self->client, path.data, add_page,
                             &(struct listing){ kind, fields, out }, &self->obstacle);
    return result == -ENOENT ? 0 : result; /* its CRD has gone already */
}

/* In the foreground, so that it disappears only after its pods. */
static int remove_with_pods(struct uninstall *self, enum kind kind, const char *name)
{
    int result = call_object(self, "GET", kind, name, NULL);

    if (result == 0 && !json_at(self->client.reply, "metadata.deletionTimestamp"))
        result = call_object(self, "DELETE", kind, name, "{\"propagationPolicy\":\"Foreground\"}");
    if (result == 0)
        return error_set(&self->obstacle, EAGAIN, "%s %s still has pods", kinds[kind].name, name);
    return result == -ENOENT ? 0 : result;
}

static int stop_operator(struct uninstall *self)
{
    const char *name = self->options->operator_name;
    return name ? remove_with_pods(self, KIND_DEPLOYMENT, name) : 0;
}

static bool has_released(const struct object *power_node)
{
    JSON_EACH (json_at(power_node->status, "conditions"), condition)
        if (text_equal(json_text(condition, "reason"), REASON_RELEASED))
            return true;
    return false;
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

static int release_nodes(struct uninstall *self)
{
    static const char *const fields[] = { "metadata.name", "metadata.annotations",
                                          "status.conditions", "status.capacity", NULL };
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_BUFFER struct buffer names = { 0 };
    size_t waiting = 0;

    if (list(self, KIND_POWER_NODE, fields, &rows) < 0 || list(self, KIND_NODE, fields, &rows) < 0)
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
        if (waiting++ < NAMED_NODES)
            buffer_join(&names, ", ", power_node->name);
    }
    return waiting ? error_set(&self->obstacle, EAGAIN, "%zu not restored: %s", waiting,
                               buffer_text(&names))
                   : 0;
}

static int stop_agents(struct uninstall *self)
{
    return remove_with_pods(self, KIND_DAEMON_SET, AGENT_DAEMON_SET);
}

static int remove_generated(struct uninstall *self)
{
    static const enum kind generated[] = { KIND_POWER_NODE, KIND_WORKLOAD, KIND_CRON_JOB,
                                           KIND_PROFILE };
    static const char *const fields[] = { "metadata.name", "metadata.labels",
                                          "metadata.annotations", "spec.shared", NULL };

    for (size_t i = 0; i < COUNT_OF(generated); i++) {
        enum kind kind = generated[i];
        AUTO_ROWS struct rows rows = { 0 };
        if (list(self, kind, fields, &rows) < 0)
            return -EIO;
        OBJECT_EACH (&rows, kind, object) {
            bool ours = kind == KIND_POWER_NODE ||
                        json_object_get(object->labels, LABEL_GENERATED) ||
                        (kind == KIND_PROFILE && profile_is_generated(object));
            if (ours && call_object(self, "DELETE", kind, object->name, NULL) == -EIO)
                return -EIO;
        }
    }
    return call_object(self, "DELETE", KIND_LEASE, OPERATOR_LEASE, NULL) == -EIO ? -EIO : 0;
}

int command_uninstall(const struct options *options)
{
    /* Each is repeated until it is done. The PowerNodes go last: without one, an agent retunes. */
    static const struct {
        const char *doing;
        int (*attempt)(struct uninstall *self);
    } steps[] = {
        { "Stopping the operator", stop_operator },
        { "Restoring the nodes", release_nodes },
        { "Stopping the agents", stop_agents },
        { "Removing generated objects", remove_generated },
    };
    static struct uninstall self;

    self.options = options;
    if (client_open(&self.client, options->kubeconfig, &self.obstacle) < 0)
        return command_fail("%s", self.obstacle.text);

    int64_t give_up_ms = monotonic_ms() + INT64_C(1000) * options->timeout_s;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        printf("%s...\n", steps[i].doing);
        fflush(stdout);
        for (int result; (result = steps[i].attempt(&self)) < 0; sleep_ms(PAUSE_MS)) {
            if (monotonic_ms() < give_up_ms)
                continue;
            command_fail("gave up after %u s: %s", options->timeout_s, self.obstacle.text);
            return result == -EAGAIN ? EXIT_NO : EXIT_UNABLE;
        }
    }
    puts("Every node has its original settings. Your own objects are still there.");
    return EXIT_YES;
}
