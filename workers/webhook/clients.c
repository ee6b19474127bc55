/*
 * libmicrohttpd's own timeout starts anew with each byte, and its limit turns newcomers away. So
 * with those alone, a few clients that dribble would keep the API server out.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "webhook.h"

enum {
    ORDINARY_BYTES = 256 << 10,           /* each client may hold this much */
    EXTRA_BYTES = 4 * MAX_DOCUMENT_BYTES, /* and all of them together this much more */
};

struct client {
    TAILQ_ENTRY(client) link;
    int fd;
    bool cut_off; /* and so no longer in the queue */
    int64_t deadline_ms;
    size_t extra_bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, client) queue = TAILQ_HEAD_INITIALIZER(queue); /* longest waiting first */
static size_t queued, extra_bytes;

static void dequeue(struct client *client)
{
    TAILQ_REMOVE(&queue, client, link);
    client->cut_off = true;
    queued--;
}

/* Its thread then sees the end of the connection. The descriptor is open until it has left. */
static void cut_off(struct client *client)
{
    shutdown(client->fd, SHUT_RDWR);
    dequeue(client);
}

struct client *client_arrive(int fd)
{
    struct client *client = allocate(1, sizeof *client);

    client->fd = fd;
    client->deadline_ms = monotonic_ms() + REQUEST_MS;
    pthread_mutex_lock(&lock);
    TAILQ_INSERT_TAIL(&queue, client, link);
    if (++queued > MAX_CLIENTS)
        cut_off(TAILQ_FIRST(&queue));
    pthread_mutex_unlock(&lock);
    return client;
}

void client_leave(struct client *client)
{
    pthread_mutex_lock(&lock);
    if (!client->cut_off)
        dequeue(client);
    extra_bytes -= client->extra_bytes;
    pthread_mutex_unlock(&lock);
    free(client);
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
    size_t extra = bytes - LESSER(bytes, ORDINARY_BYTES);

    pthread_mutex_lock(&lock);
    extra_bytes -= client->extra_bytes;
    bool fits = extra_bytes + extra <= EXTRA_BYTES;
    client->extra_bytes = fits ? extra : 0;
    extra_bytes += client->extra_bytes;
    pthread_mutex_unlock(&lock);
    return fits;
}

int64_t clients_sweep(void)
{
    int64_t now_ms = monotonic_ms();
    int64_t next_ms = now_ms + REQUEST_MS; /* no deadline that is set from now on is sooner */

    pthread_mutex_lock(&lock);
    for (struct client *client = TAILQ_FIRST(&queue), *next; client; client = next) {
        next = TAILQ_NEXT(client, link);
        if (client->deadline_ms <= now_ms)
            cut_off(client);
        else
            next_ms = LESSER(next_ms, client->deadline_ms);
    }
    pthread_mutex_unlock(&lock);
    return next_ms;
}
