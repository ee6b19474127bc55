/* The kubelet's registration protocol, for one socket. A plugin that is lost registers again. */
#include <stdlib.h>

#include "advisor.h"
#include "plugin_registration.pb-c.h"
#include "wattle/base/log.h"
#include "wattle/worker/broker.h"

#define SERVICE "/pluginregistration.Registration/"
#define PLUGIN_TYPE "PowerAdvisorPlugin"
#define PLUGIN_VERSION "v1alpha1"

enum {
    INFO_TIMEOUT_MS = 1000,
    MAX_INFO_BYTES = 16 << 10,
};

static bool is_accepted(const struct plugin *plugin)
{
    return plugin->session.connection.channel != NULL;
}

static const struct plugin *holder_of(const struct registry *registry, const char *name)
{
    for (size_t i = 0; i < registry->count; i++)
        if (is_accepted(registry->plugins[i]) &&
            text_equal(registry->plugins[i]->session.name, name))
            return registry->plugins[i];
    return NULL;
}

static void end_handshake(struct plugin *plugin, enum stage next)
{
    if (plugin->channel)
        grpc_close(plugin->channel);
    plugin->channel = NULL;
    plugin->stage = next;
}

static int call(struct plugin *plugin, struct hub *hub, const char *method,
                const ProtobufCMessage *request, int64_t timeout_ms, struct error *err)
{
    plugin->call = grpc_start(plugin->channel, method, request, err);
    if (!plugin->call)
        return -err->code;
    plugin->reply_by_ms = hub->now_ms + timeout_ms;
    hub_due(hub, plugin->reply_by_ms);
    hub_wait_for(hub, grpc_pollfd(plugin->channel));
    return 0;
}

/* 1 with the reply, or 0 while the call is under way. */
static int await_reply(struct plugin *plugin, struct hub *hub, struct buffer *reply,
                       struct error *err)
{
    int pumped = grpc_pump(plugin->channel, err);
    int replied = grpc_reply(plugin->call, reply, err);

    if (replied != 0 || pumped < 0)
        return replied != 0 ? replied : pumped;
    if (hub_due(hub, plugin->reply_by_ms))
        return error_set(err, ETIMEDOUT, "the call timed out");
    hub_wait_for(hub, grpc_pollfd(plugin->channel));
    return 0;
}

static int start_get_info(struct plugin *plugin, const struct registry *registry, struct hub *hub,
                          struct error *err)
{
    size_t handshakes = 0;

    for (size_t i = 0; i < registry->count; i++)
        handshakes += registry->plugins[i]->channel != NULL;
    if (!hub_due(hub, plugin->session.retry_at_ms))
        return 0;
    if (handshakes >= MAX_HANDSHAKES) {
        hub_due(hub, hub->now_ms + INFO_TIMEOUT_MS);
        return 0;
    }

    int fd = broker_ask(hub->worker->broker_fd, BROKER_PLUGIN, 0, plugin->path);
    if (fd < 0)
        return error_system(err, -fd, "connect");
    plugin->channel = grpc_open(fd);
    grpc_limit(plugin->channel, MAX_INFO_BYTES);
    plugin->stage = GETTING_INFO;
    return call(plugin, hub, SERVICE "GetInfo", NULL, INFO_TIMEOUT_MS, err);
}

static int check_identity(const Pluginregistration__Identity *identity, struct error *err)
{
    bool supported = false;

    for (size_t i = 0; i < identity->n_supported_versions; i++)
        supported |= text_equal(identity->supported_versions[i], PLUGIN_VERSION);
    if (!text_equal(identity->type, PLUGIN_TYPE))
        return error_set(err, EINVAL, "type: Wattle takes only " PLUGIN_TYPE ", not \"%.60s\"",
                         identity->type);
    if (!supported)
        return error_set(err, EINVAL, "supported_versions: Wattle speaks only " PLUGIN_VERSION);
    if (!*identity->name || !is_label_value(identity->name))
        return error_set(err, EINVAL, "name: \"%.70s\" is not 1 to 63 letters, digits and -_.",
                         identity->name);
    if (text_equal(identity->name, SOCKET_ADVISOR))
        return error_set(err, EINVAL, "name: " SOCKET_ADVISOR " is taken by the advisor's socket");
    return 0;
}

/* What follows a directory in a path, or NULL. */
static const char *below(const char *path, const char *directory)
{
    size_t length = strlen(directory);

    while (length > 0 && directory[length - 1] == '/')
        length--;
    return strncmp(path, directory, length) == 0 && path[length] == '/' ? path + length : NULL;
}

/* The broker refuses a path that leaves the registration directory. */
static int connect_endpoint(const struct plugin *plugin, const struct worker *worker,
                            const char *endpoint, struct error *err)
{
    const char *directory = worker->options->plugin_dir;
    const char *on_host = below(directory, worker->options->host_root);
    const char *path = text_after(endpoint, "unix://") ? text_after(endpoint, "unix://") : endpoint;
    const char *rest = below(path, directory);

    if (!rest && on_host)
        rest = below(path, on_host);
    rest = !*endpoint ? plugin->path : rest ? rest + 1 : NULL;

    int fd = rest ? broker_ask(worker->broker_fd, BROKER_PLUGIN, 0, rest) : -EXDEV;
    if (fd == -EXDEV || fd == -ENAMETOOLONG)
        return error_set(err, EINVAL,
                         "endpoint: \"%.120s\" is not the plain path of a socket in %.200s",
                         endpoint, on_host ? on_host : directory);
    return fd < 0 ? error_system(err, -fd, "endpoint: connect to \"%.120s\"", endpoint) : fd;
}

/* -EINVAL for a refusal that asking again would not change. */
static int admit(struct plugin *plugin, const struct registry *registry, struct hub *hub,
                 const struct buffer *reply, struct error *err)
{
    AUTO_MESSAGE Pluginregistration__Identity *identity =
        grpc_unpack(&pluginregistration__identity__descriptor, reply);
    struct session *session = &plugin->session;
    size_t accepted = 0;

    if (!identity)
        return error_set(err, EINVAL, "GetInfo's reply does not decode");
    if (check_identity(identity, err) < 0)
        return -err->code;

    const struct plugin *holder = holder_of(registry, identity->name);
    if (holder)
        return error_set(err, EEXIST, "name: %s is taken by %.200s", identity->name, holder->path);
    for (size_t i = 0; i < registry->count; i++)
        accepted += is_accepted(registry->plugins[i]);
    if (accepted >= MAX_PLUGINS)
        return error_set(err, EBUSY, "%d plugins are registered already", MAX_PLUGINS);

    int fd = connect_endpoint(plugin, hub->worker, identity->endpoint, err);
    if (fd < 0)
        return fd;
    if (!*session->name)
        log_info("plugin %s registers as advisor %s", plugin->path, identity->name);
    TEXT_COPY(session->name, identity->name);
    session_open(session, fd);
    return 0;
}

static int finish_get_info(struct plugin *plugin, const struct registry *registry, struct hub *hub,
                           struct error *err)
{
    Pluginregistration__Verdict status = PLUGINREGISTRATION__VERDICT__INIT;
    AUTO_BUFFER struct buffer reply = { 0 };
    struct error reason = { 0 };

    int result = await_reply(plugin, hub, &reply, err);
    if (result == -ENOSYS) { /* such as another plugin's endpoint */
        *err = (struct error){ 0 };
        end_handshake(plugin, IGNORED);
        return 0;
    }
    if (result <= 0)
        return result < 0 ? error_wrap(err, "GetInfo") : 0;

    result = admit(plugin, registry, hub, &reply, &reason);
    if (result < 0)
        error_set(err, reason.code, "refused: %s", reason.text);
    status.plugin_registered = result == 0;
    status.error = reason.text;
    plugin->refused_for_good = result == -EINVAL;
    plugin->stage = NOTIFYING;
    return call(plugin, hub, SERVICE "NotifyRegistrationStatus", &status.base, CALL_TIMEOUT_MS,
                err);
}

static int finish_notify(struct plugin *plugin, struct hub *hub, struct error *err)
{
    AUTO_BUFFER struct buffer reply = { 0 };
    struct error cause;

    int result = await_reply(plugin, hub, &reply, &cause);
    if (result == 0)
        return 0;
    if (result < 0 && is_accepted(plugin))
        return error_set(err, cause.code, "NotifyRegistrationStatus: %s", cause.text);
    if (!is_accepted(plugin) && !plugin->refused_for_good)
        return -EAGAIN; /* `err` still holds the refusal */
    end_handshake(plugin, plugin->refused_for_good ? IGNORED : ADVISING);
    return 0;
}

void plugin_run(struct plugin *plugin, const struct registry *registry, struct hub *hub)
{
    struct session *session = &plugin->session;
    struct error *err = &session->last_error;
    int result = 0;

    if (plugin->stage == WAITING)
        result = start_get_info(plugin, registry, hub, err);
    else if (plugin->stage == GETTING_INFO)
        result = finish_get_info(plugin, registry, hub, err);
    else if (plugin->stage == NOTIFYING)
        result = finish_notify(plugin, hub, err);
    if (plugin->stage == ADVISING)
        result = session_run(session, hub);

    if (result < 0) {
        end_handshake(plugin, WAITING);
        session_fail(session, hub, LAST_RETRY_MS);
        hub_due(hub, session->retry_at_ms);
    }
    if (err->code)
        problem_add(&hub->problems, &this_node, SEVERITY_WARNING, "%s %.200s: %s",
                    *session->name ? "advisor" : "plugin",
                    *session->name ? session->name : plugin->path, err->text);
}

void plugin_remove(struct plugin *plugin, const struct registry *registry, struct hub *hub)
{
    const char *name = plugin->session.name;
    struct error err;

    if (*name)
        log_info("plugin %s is gone", plugin->path);
    if (*name && !holder_of(registry, name))
        hub_take_advice(hub, name, NULL, &err);
    end_handshake(plugin, IGNORED);
    session_close(&plugin->session);
    close_if_open(&plugin->file_fd);
    free(plugin->path);
    free(plugin);
}
