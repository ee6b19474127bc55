/* One connection to an advisor: sends the node's containers, then receives advice. */
#include "advisor.h"

enum {
    MAX_ADVICE_BYTES = 1 << 20,
    FIRST_RETRY_MS = 800,
    FIRST_ADVICE_MS = 60000, /* Katalyst says nothing for its first 30 s and a period */
};

void session_open(struct session *session, int fd)
{
    session->connection = (struct connection){
        .channel = grpc_open(fd),
        .announced = json_object(),
        .queue = json_array(),
    };
    grpc_limit(session->connection.channel, MAX_ADVICE_BYTES);
}

void session_close(struct session *session)
{
    struct connection *connection = &session->connection;

    if (connection->channel)
        grpc_close(connection->channel);
    json_decref(connection->announced);
    json_decref(connection->queue);
    *connection = (struct connection){ 0 };
}

void session_fail(struct session *session, const struct hub *hub, int64_t longest_pause_ms)
{
    session_close(session);
    session->retry_at_ms =
        hub->now_ms + backoff_ms(session->failures++, FIRST_RETRY_MS, longest_pause_ms);
}

/* The pool of each container, in the order of next_announced_container(). */
static json_t *pools_of(const struct rows *view, const struct object *pod)
{
    json_t *pools = json_array();
    struct pod_container container;
    const struct cpus *cpus;

    for (size_t cursor = 0; next_announced_container(pod->json, &cursor, &container);)
        json_array_append_new(pools, json_integer(qos_place(view, pod, &container, &cpus)));
    return pools;
}

/*
 * Queues the difference between the announced pods and the current ones. A pod whose pools have
 * changed is removed and added again, since Katalyst holds a container to its first pool.
 */
static void queue_pod_changes(struct connection *connection, const struct hub *hub)
{
    const struct rows *view = &hub->worker->view;
    json_t *pods = json_object(), *pools;
    const char *uid;

    json_array_clear(connection->queue);
    OBJECT_EACH (view, KIND_NODE_POD, pod)
        json_object_set_new(pods, pod->uid, pools_of(view, pod));
    json_object_foreach (connection->announced, uid, pools)
        if (!json_equal(pools, json_object_get(pods, uid)))
            json_array_append_new(connection->queue, json_string(uid));
    OBJECT_EACH (view, KIND_NODE_POD, pod)
        if (!json_equal(json_object_get(connection->announced, pod->uid),
                        json_object_get(pods, pod->uid)))
            json_array_append(connection->queue, pod->json);

    json_decref(connection->announced);
    connection->announced = pods;
    connection->next = 0;
    connection->pods_version = hub->pods_version;
}

/* Starts the next call in the queue, if there is one. */
static int start_next_call(struct connection *connection, struct error *err)
{
    struct pod_container container;

    for (json_t *item; (item = json_array_get(connection->queue, connection->next));) {
        const json_t *pools =
            json_object_get(connection->announced, json_text(item, "metadata.uid"));
        json_int_t pool = json_integer_value(json_array_get(pools, connection->cursor));
        if (next_announced_container(item, &connection->cursor, &container)) {
            connection->call =
                call_add_container(connection->channel, item, &container, (enum qos_pool)pool, err);
            return connection->call ? 0 : -err->code;
        }
        connection->cursor = 0;
        connection->next++;
        if (json_is_string(item)) {
            connection->call = call_remove_pod(connection->channel, json_string_value(item), err);
            return connection->call ? 0 : -err->code;
        }
    }
    json_array_clear(connection->queue);
    return 0;
}

static int announce_pods(struct connection *connection, struct hub *hub, struct error *err)
{
    AUTO_BUFFER struct buffer reply = { 0 };
    struct error ignored;

    /* An advisor that has no use for containers may refuse them, or lack the methods. */
    if (connection->call && grpc_reply(connection->call, &reply, &ignored) == 0)
        return hub_due(hub, connection->reply_by_ms)
                   ? error_set(err, ETIMEDOUT, "AddContainer or RemovePod took over %d s",
                               CALL_TIMEOUT_MS / 1000)
                   : 0;

    connection->call = NULL;
    if (start_next_call(connection, err) < 0)
        return -err->code;
    if (!connection->call) {
        connection->replayed = connection->pods_version != 0;
        if (connection->pods_version == hub->pods_version)
            return 0;
        queue_pod_changes(connection, hub);
        return announce_pods(connection, hub, err);
    }
    connection->reply_by_ms = hub->now_ms + CALL_TIMEOUT_MS;
    hub_due(hub, connection->reply_by_ms);
    return 0;
}

/* Bad advice changes nothing, and does not renew the earlier advice. */
static void receive_advice(struct session *session, struct hub *hub, const struct buffer *message)
{
    AUTO_ROWS struct rows advice = { 0 };
    struct error *err = &session->last_error;

    if (advice_decode(message, &hub->worker->view, &advice, err) < 0 ||
        hub_take_advice(hub, session->name, &advice, err) < 0) {
        error_wrap(err, "advice refused");
        return;
    }
    *err = (struct error){ 0 };
    session->failures = 0;
}

static int watch(struct session *session, struct hub *hub, struct error *err)
{
    struct connection *connection = &session->connection;
    int64_t ttl_ms = hub->worker->options->advice_ttl_ms;
    AUTO_BUFFER struct buffer message = { 0 };
    int result;

    if (!connection->watch) {
        connection->watch =
            grpc_start(connection->channel, "/cpuadvisor.CPUAdvisor/ListAndWatch", NULL, err);
        connection->advice_by_ms = hub->now_ms + MAX(ttl_ms, FIRST_ADVICE_MS);
        if (!connection->watch)
            return -err->code;
    }
    while ((result = grpc_latest(connection->watch, &message, err)) > 0) {
        receive_advice(session, hub, &message);
        connection->advice_by_ms = hub->now_ms + ttl_ms;
    }
    if (result < 0)
        return error_wrap(err, "ListAndWatch");
    return hub_due(hub, connection->advice_by_ms)
               ? error_set(err, ETIMEDOUT, "it has said nothing within --advice-ttl")
               : 0;
}

int session_run(struct session *session, struct hub *hub)
{
    struct connection *connection = &session->connection;
    struct error err;

    int result = grpc_pump(connection->channel, &err);
    result = result < 0 ? result : announce_pods(connection, hub, &err);
    result = result < 0 || !connection->replayed ? result : watch(session, hub, &err);
    if (result < 0)
        session->last_error = err;
    else
        hub_wait_for(hub, grpc_pollfd(connection->channel));
    return result;
}
