/* Serves cpuadvisor.CPUPlugin, whose one method gives an advisor the pools in force. */
#include <sys/socket.h>

#include "advisor.h"
#include "wattle/worker/broker.h"

static bool answer(const char *method, struct buffer *reply, void *context)
{
    struct client *client = context;
    struct server *server = client->server;

    if (!text_equal(method, "/cpuadvisor.CPUPlugin/GetCheckpoint"))
        return false;
    if (server->checkpoint_generation != server->worker->generation) {
        buffer_clear(&server->checkpoint);
        checkpoint_pack(&server->worker->view, &server->checkpoint);
        server->checkpoint_generation = server->worker->generation;
    }
    buffer_add(reply, server->checkpoint.data, server->checkpoint.length);
    client->used_ms = monotonic_ms();
    return true;
}

static void close_client(struct client *client)
{
    if (client->channel)
        grpc_close(client->channel);
    *client = (struct client){ 0 };
}

/* With every slot taken, the client that has gone longest without a call makes room. */
static void accept_one(struct server *server)
{
    int fd = accept4(server->listener_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    struct client *idlest = server->clients;

    if (fd < 0)
        return;
    for (struct client *client = server->clients; client < server->clients + MAX_CLIENTS; client++)
        if (client->used_ms < idlest->used_ms)
            idlest = client;
    close_client(idlest);
    *idlest = (struct client){ server, grpc_serve(fd, answer, idlest), monotonic_ms() };
}

void server_run(struct server *server, struct hub *hub)
{
    struct error err;

    if (server->listener_fd < 0 && hub_due(hub, server->listen_at_ms)) {
        server->listener_fd = broker_ask(hub->worker->broker_fd, BROKER_ADVISOR_LISTENER, 0, "");
        server->listen_at_ms = hub->now_ms + HEARTBEAT_MS;
    }
    if (server->listener_fd < 0) {
        hub_due(hub, server->listen_at_ms);
        problem_add(&hub->problems, &this_node, SEVERITY_WARNING,
                    "advisors cannot call GetCheckpoint: listen on %.200s: %s",
                    hub->worker->options->cpu_plugin_socket, strerror(-server->listener_fd));
        return;
    }

    accept_one(server);
    hub_wait_for(hub, (struct pollfd){ server->listener_fd, POLLIN, 0 });
    for (struct client *client = server->clients; client < server->clients + MAX_CLIENTS;
         client++) {
        if (client->channel && grpc_pump(client->channel, &err) < 0)
            close_client(client);
        if (client->channel)
            hub_wait_for(hub, grpc_pollfd(client->channel));
    }
}
