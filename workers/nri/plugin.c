#include "plugin.h"

#include "nri.pb-c.h"
#include "wattle/client/grpc.h"

#define RUNTIME_SERVICE "nri.pkg.api.v1alpha1.Runtime"
#define PLUGIN_INDEX "99" /* the last to be asked, and so it sees what the others have set */

enum {
    EVENT_CREATE = 4,
    EVENT_UPDATE = 8,
    EVENT_STOP = 10,
    EVENT_REMOVE = 11, /* a container that never started has no stop */
    STATE_STOPPED = 4,
    MAX_CONTAINERS = 8192,
    DEFAULT_TIMEOUT_MS = 2000,
};

#define EVENT_BIT(event) (1 << ((event)-1))

int plugin_connect(struct plugin *plugin, int fd, struct error *err)
{
    Nri__Registration registration = NRI__REGISTRATION__INIT;

    registration.name = "wattle";
    registration.index = PLUGIN_INDEX;
    ttrpc_open(&plugin->ttrpc, fd);
    return ttrpc_call(&plugin->ttrpc, RUNTIME_SERVICE, "RegisterPlugin", &registration.base, err);
}

static void forget_listing(struct plugin *plugin)
{
    json_decref(plugin->listed_containers);
    json_decref(plugin->listed_pod_uids);
    plugin->listed_containers = plugin->listed_pod_uids = NULL;
}

void plugin_disconnect(struct plugin *plugin)
{
    ttrpc_close(&plugin->ttrpc);
    forget_listing(plugin);
    plugin->is_synchronized = false;
    plugin->call_count = 0;
}

/* Empty if there is none, or if it cannot be read. */
static struct cpus cpus_of(const Nri__Resources *resources)
{
    struct cpus cpus;

    return resources && resources->cpu && cpus_parse(resources->cpu->cpuset, &cpus) == 0
               ? cpus
               : (struct cpus){ 0 };
}

static struct cpus cpus_of_container(const Nri__Container *container)
{
    return cpus_of(container->on_linux ? container->on_linux->resources : NULL);
}

/* A container that Kubernetes cannot have made is left alone. */
static bool is_from_kubelet(const Nri__Container *container)
{
    return container && strlen(container->id) < CONTAINER_ID_BYTES &&
           strlen(container->pod_id) < CONTAINER_ID_BYTES && strlen(container->name) < LABEL_BYTES;
}

static void remember(json_t *containers, const Nri__Container *container, const char *pod_uid,
                     const struct cpus *cpus)
{
    if (!cpus_empty(cpus) && container->state != STATE_STOPPED &&
        json_object_size(containers) < MAX_CONTAINERS)
        json_object_set_new(containers, container->id,
                            json_pack("{ss,ss,so}", "pod", pod_uid, "name", container->name, "cpus",
                                      json_cpu_list(cpus)));
}

static void forget(struct plugin *plugin, const Nri__Container *container)
{
    if (container && json_object_del(plugin->containers, container->id) == 0)
        plugin->changes++;
}

/* `request` is of the type that the table of methods names. */
typedef int method_fn(struct plugin *plugin, uint32_t stream, const void *request,
                      struct error *err);

static int on_configure(struct plugin *plugin, uint32_t stream, const void *request,
                        struct error *err)
{
    const Nri__Configuration *configuration = request;
    Nri__Subscription subscription = NRI__SUBSCRIPTION__INIT;

    plugin->timeout_ms =
        configuration->call_timeout_ms > 0 ? configuration->call_timeout_ms : DEFAULT_TIMEOUT_MS;
    subscription.events = EVENT_BIT(EVENT_CREATE) | EVENT_BIT(EVENT_UPDATE) |
                          EVENT_BIT(EVENT_STOP) | EVENT_BIT(EVENT_REMOVE);
    return ttrpc_reply(&plugin->ttrpc, stream, 0, &subscription.base, err);
}

/* A container can come in an earlier part than its pod, so its "pod" is first the pod's id. */
static void end_listing(struct plugin *plugin)
{
    const char *id;
    json_t *container;

    json_decref(plugin->containers);
    plugin->containers = json_object();
    json_object_foreach (plugin->listed_containers, id, container) {
        json_t *uid = json_object_get(plugin->listed_pod_uids, json_text(container, "pod"));
        if (uid && json_object_set(container, "pod", uid) == 0)
            json_object_set(plugin->containers, id, container);
    }
    forget_listing(plugin);
    plugin->is_synchronized = true;
    plugin->changes++;
}

static int on_synchronize(struct plugin *plugin, uint32_t stream, const void *request,
                          struct error *err)
{
    const Nri__Listing *listing = request;
    Nri__ListingReply reply = NRI__LISTING_REPLY__INIT;

    if (!plugin->listed_containers) {
        plugin->listed_containers = json_object();
        plugin->listed_pod_uids = json_object();
    }
    for (size_t i = 0; i < listing->n_pods; i++) {
        const Nri__Pod *pod = listing->pods[i];
        if (strlen(pod->id) < CONTAINER_ID_BYTES && strlen(pod->uid) < UID_BYTES &&
            json_object_size(plugin->listed_pod_uids) < MAX_CONTAINERS)
            json_object_set_new(plugin->listed_pod_uids, pod->id, json_string(pod->uid));
    }
    for (size_t i = 0; i < listing->n_containers; i++) {
        const Nri__Container *container = listing->containers[i];
        struct cpus cpus = cpus_of_container(container);
        if (is_from_kubelet(container))
            remember(plugin->listed_containers, container, container->pod_id, &cpus);
    }
    if (!listing->more)
        end_listing(plugin);
    reply.more = listing->more;
    return ttrpc_reply(&plugin->ttrpc, stream, 0, &reply.base, err);
}

static int add_call(struct plugin *plugin, uint32_t stream, const Nri__ContainerCall *request,
                    bool is_creation, struct error *err)
{
    const Nri__Container *container = request->container;
    const char *pod_uid = request->pod ? request->pod->uid : "";

    if (!is_from_kubelet(container) || !*pod_uid || strlen(pod_uid) >= UID_BYTES ||
        plugin->call_count == MAX_CALLS)
        return ttrpc_reply(&plugin->ttrpc, stream, 0, NULL, err);

    struct container_call *call = &plugin->calls[plugin->call_count++];
    *call = (struct container_call){
        .received_ms = monotonic_ms(),
        .cpus = is_creation ? cpus_of_container(container) : cpus_of(request->resources),
        .stream = stream,
        .is_creation = is_creation,
    };
    TEXT_COPY(call->id, container->id);
    TEXT_COPY(call->pod_uid, pod_uid);
    TEXT_COPY(call->name, container->name);
    if (plugin->containers && !cpus_empty(&call->cpus)) {
        remember(plugin->containers, container, pod_uid, &call->cpus);
        plugin->changes++;
    }
    return 0;
}

static int on_create(struct plugin *plugin, uint32_t stream, const void *request, struct error *err)
{
    return add_call(plugin, stream, request, true, err);
}

static int on_update(struct plugin *plugin, uint32_t stream, const void *request, struct error *err)
{
    return add_call(plugin, stream, request, false, err);
}

static int on_stop(struct plugin *plugin, uint32_t stream, const void *request, struct error *err)
{
    forget(plugin, ((const Nri__ContainerCall *)request)->container);
    return ttrpc_reply(&plugin->ttrpc, stream, 0, NULL, err);
}

static int on_state_change(struct plugin *plugin, uint32_t stream, const void *request,
                           struct error *err)
{
    const Nri__StateChange *change = request;

    if (change->event == EVENT_REMOVE)
        forget(plugin, change->container);
    return ttrpc_reply(&plugin->ttrpc, stream, 0, NULL, err);
}

static const struct method {
    const char *name;
    const ProtobufCMessageDescriptor *request_type;
    method_fn *handle;
} methods[] = {
    { "Configure", &nri__configuration__descriptor, on_configure },
    { "Synchronize", &nri__listing__descriptor, on_synchronize },
    { "CreateContainer", &nri__container_call__descriptor, on_create },
    { "UpdateContainer", &nri__container_call__descriptor, on_update },
    { "StopContainer", &nri__container_call__descriptor, on_stop },
    { "StateChange", &nri__state_change__descriptor, on_state_change },
};

/*
 * An error in a reply would fail the container, and a closed connection does not. So a request that
 * cannot be decoded ends the connection. A runtime that is told "unimplemented" uses StateChange.
 */
static int handle_request(struct plugin *plugin, const struct ttrpc_message *message,
                          struct error *err)
{
    AUTO_MESSAGE Ttrpc__Request *envelope =
        grpc_unpack(&ttrpc__request__descriptor, &message->body);

    if (!envelope)
        return error_set(err, EBADMSG, "its request cannot be decoded");
    for (const struct method *method = methods; method < methods + COUNT_OF(methods); method++) {
        if (!text_equal(envelope->method, method->name))
            continue;
        const struct buffer payload = { .data = (char *)envelope->payload.data,
                                        .length = envelope->payload.len };
        AUTO_MESSAGE void *request = grpc_unpack(method->request_type, &payload);
        if (!request)
            return error_set(err, EBADMSG, "its %s cannot be decoded", method->name);
        return method->handle(plugin, message->stream, request, err);
    }
    return ttrpc_reply(&plugin->ttrpc, message->stream, TTRPC_UNIMPLEMENTED, NULL, err);
}

static int check_registration(const struct ttrpc_message *message, struct error *err)
{
    AUTO_MESSAGE Ttrpc__Reply *reply = grpc_unpack(&ttrpc__reply__descriptor, &message->body);

    if (!reply)
        return error_set(err, EBADMSG, "its reply cannot be decoded");
    if (reply->status && reply->status->code != 0)
        return error_set(err, EREMOTEIO, "it refuses the plugin: %.200s", reply->status->text);
    return 0;
}

int plugin_receive(struct plugin *plugin, struct error *err)
{
    for (;;) {
        struct ttrpc_message message;
        int result = ttrpc_receive(&plugin->ttrpc, &message, err);
        if (result <= 0)
            return result;

        result = message.channel == TTRPC_THEIR_CALLS ? handle_request(plugin, &message, err)
                                                      : check_registration(&message, err);
        buffer_free(&message.body);
        if (result < 0)
            return result;
    }
}

static int reply_to_create(struct plugin *plugin, const struct container_call *call,
                           Nri__Resources *resources, struct error *err)
{
    Nri__CreateReply__Linux on_linux = NRI__CREATE_REPLY__LINUX__INIT;
    Nri__CreateReply__Adjustment adjustment = NRI__CREATE_REPLY__ADJUSTMENT__INIT;
    Nri__CreateReply reply = NRI__CREATE_REPLY__INIT;

    on_linux.resources = resources;
    adjustment.on_linux = &on_linux;
    reply.adjustment = &adjustment;
    return ttrpc_reply(&plugin->ttrpc, call->stream, 0, &reply.base, err);
}

static int reply_to_update(struct plugin *plugin, const struct container_call *call,
                           Nri__Resources *resources, struct error *err)
{
    Nri__UpdateReply__Linux on_linux = NRI__UPDATE_REPLY__LINUX__INIT;
    Nri__UpdateReply__Update update = NRI__UPDATE_REPLY__UPDATE__INIT, *updates = &update;
    Nri__UpdateReply reply = NRI__UPDATE_REPLY__INIT;

    on_linux.resources = resources;
    update.container_id = (char *)call->id;
    update.on_linux = &on_linux;
    reply.n_updates = 1;
    reply.updates = &updates;
    return ttrpc_reply(&plugin->ttrpc, call->stream, 0, &reply.base, err);
}

int plugin_answer(struct plugin *plugin, size_t index, const struct cpus *cpus, struct error *err)
{
    const struct container_call call = plugin->calls[index];
    Nri__Resources__Cpu cpu = NRI__RESOURCES__CPU__INIT;
    Nri__Resources resources = NRI__RESOURCES__INIT;
    AUTO_FREE char *list = cpus_format(cpus);

    plugin->calls[index] = plugin->calls[--plugin->call_count];
    if (cpus_empty(cpus) || cpus_equal(cpus, &call.cpus))
        return ttrpc_reply(&plugin->ttrpc, call.stream, 0, NULL, err);
    cpu.cpuset = list;
    resources.cpu = &cpu;
    return (call.is_creation ? reply_to_create : reply_to_update)(plugin, &call, &resources, err);
}
