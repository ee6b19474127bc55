/*
 * libmicrohttpd's own timeout restarts with each byte, and its connection limit refuses new
 * clients. With those alone, a few slow clients could keep the kubelet or the API server out.
 */
#include "wattle/worker/connections.h"

#include <netdb.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "wattle/base/text.h"

enum {
    ORDINARY_BYTES = 256 << 10,           /* each client may hold this much */
    EXTRA_BYTES = 4 * MAX_DOCUMENT_BYTES, /* and all of them together this much more */
};

/* What the clients from one address share. */
struct peer {
    LIST_ENTRY(peer) link;
    char address[INET6_ADDRSTRLEN];
    unsigned connections, queued, turns;
    pthread_cond_t changed; /* a turn has ended, or a client was cut off */
};

struct client {
    TAILQ_ENTRY(client) link;
    struct peer *peer;
    int fd;
    bool cut_off; /* and so no longer in the queue */
    int64_t deadline_ms;
    size_t extra_bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, peer) peers = LIST_HEAD_INITIALIZER(peers);
static TAILQ_HEAD(, client) queue = TAILQ_HEAD_INITIALIZER(queue); /* longest waiting first */
static size_t queued, extra_bytes;

static struct peer *peer_at(const char *address)
{
    struct peer *peer;

    for (peer = LIST_FIRST(&peers); peer; peer = LIST_NEXT(peer, link))
        if (text_equal(peer->address, address))
            return peer;
    peer = xcalloc(1, sizeof *peer);
    TEXT_COPY(peer->address, address);
    pthread_cond_init(&peer->changed, NULL);
    LIST_INSERT_HEAD(&peers, peer, link);
    return peer;
}

static void dequeue(struct client *client)
{
    TAILQ_REMOVE(&queue, client, link);
    client->cut_off = true;
    client->peer->queued--;
    queued--;
}

/* libmicrohttpd then sees the connection end. The descriptor stays open until leave(). */
static void cut_off(struct client *client)
{
    shutdown(client->fd, SHUT_RDWR);
    dequeue(client);
    pthread_cond_broadcast(&client->peer->changed);
}

static void make_room(void)
{
    struct client *chosen = TAILQ_FIRST(&queue);

    for (struct client *client = chosen; client; client = TAILQ_NEXT(client, link))
        if (client->peer->queued > chosen->peer->queued)
            chosen = client;
    cut_off(chosen);
}

static struct client *arrive(struct MHD_Connection *connection)
{
    const struct sockaddr *from =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    struct client *client = xcalloc(1, sizeof *client);
    char address[INET6_ADDRSTRLEN] = "";

    getnameinfo(
        from, from->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6),
        address, sizeof address, NULL, 0, NI_NUMERICHOST);
    client->fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    client->deadline_ms = monotonic_ms() + REQUEST_MS;

    pthread_mutex_lock(&lock);
    client->peer = peer_at(address);
    client->peer->connections++;
    client->peer->queued++;
    TAILQ_INSERT_TAIL(&queue, client, link);
    if (++queued > MAX_CLIENTS)
        make_room();
    pthread_mutex_unlock(&lock);
    return client;
}

static void leave(struct client *client)
{
    struct peer *peer = client->peer;

    pthread_mutex_lock(&lock);
    if (!client->cut_off)
        dequeue(client);
    extra_bytes -= client->extra_bytes;
    if (--peer->connections == 0) {
        LIST_REMOVE(peer, link);
        pthread_cond_destroy(&peer->changed);
        free(peer);
    }
    pthread_mutex_unlock(&lock);
    free(client);
}

void connections_notify(void *unused, struct MHD_Connection *connection, void **client,
                        enum MHD_ConnectionNotificationCode change)
{
    (void)unused;
    if (change == MHD_CONNECTION_NOTIFY_STARTED)
        *client = arrive(connection);
    else
        leave(*client);
}

struct client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

int client_socket(const struct client *client)
{
    return client->fd;
}

void client_allow(struct client *client, int64_t within_ms)
{
    pthread_mutex_lock(&lock);
    client->deadline_ms = monotonic_ms() + within_ms;
    if (!client->cut_off) {
        TAILQ_REMOVE(&queue, client, link);
        TAILQ_INSERT_TAIL(&queue, client, link);
    }
    pthread_mutex_unlock(&lock);
}

bool client_hold(struct client *client, size_t bytes)
{
    size_t extra = bytes - MIN(bytes, ORDINARY_BYTES);

    pthread_mutex_lock(&lock);
    extra_bytes -= client->extra_bytes;
    bool fits = extra_bytes + extra <= EXTRA_BYTES;
    client->extra_bytes = fits ? extra : 0;
    extra_bytes += client->extra_bytes;
    pthread_mutex_unlock(&lock);
    return fits;
}

bool client_begin_turn(struct client *client)
{
    struct peer *peer = client->peer;

    pthread_mutex_lock(&lock);
    while (!client->cut_off && peer->turns == TURNS_PER_ADDRESS)
        pthread_cond_wait(&peer->changed, &lock);
    bool begun = !client->cut_off;
    peer->turns += begun;
    pthread_mutex_unlock(&lock);
    return begun;
}

void client_end_turn(struct client *client)
{
    pthread_mutex_lock(&lock);
    client->peer->turns--;
    pthread_cond_signal(&client->peer->changed);
    pthread_mutex_unlock(&lock);
}

int64_t connections_sweep(void)
{
    int64_t now_ms = monotonic_ms(), next_ms = NEVER_MS;

    pthread_mutex_lock(&lock);
    for (struct client *client = TAILQ_FIRST(&queue), *next; client; client = next) {
        next = TAILQ_NEXT(client, link);
        if (client->deadline_ms <= now_ms)
            cut_off(client);
        else
            next_ms = MIN(next_ms, client->deadline_ms);
    }
    pthread_mutex_unlock(&lock);
    return next_ms;
}
