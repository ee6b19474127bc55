#include "grpc_channel.h"

static int ensure_connected(struct grpc_peer *peer, struct error *err)
{
    if (peer->channel)
        return 0;

    int fd = broker_ask(peer->broker_fd, peer->socket, 0, "");
    if (fd < 0)
        return error_system(err, -fd, "connect to its socket");
    peer->channel = grpc_open(fd);
    peer->channel->shrink = peer->shrink;
    if (peer->reply_limit_bytes)
        grpc_limit(peer->channel, peer->reply_limit_bytes);
    return 0;
}

void grpc_peer_disconnect(struct grpc_peer *peer)
{
    if (peer->channel)
        grpc_close(peer->channel);
    peer->channel = NULL;
    peer->stream = NULL;
}

static int call_once(struct grpc_peer *peer, const char *method, struct buffer *reply,
                     struct error *err)
{
    if (ensure_connected(peer, err) < 0)
        return -err->code;

    int result = grpc_call(peer->channel, method, NULL, peer->timeout_ms, reply, err);
    if (result < 0 && result != -EBUSY)
        grpc_peer_disconnect(peer);
    return result;
}

void *grpc_peer_fetch(struct grpc_peer *peer, const char *method,
                      const ProtobufCMessageDescriptor *type, struct error *err)
{
    AUTO_BUFFER struct buffer reply = { 0 };
    bool reused = peer->channel != NULL;

    /* The server may have closed an idle connection, or restarted, since the last call. */
    int result = call_once(peer, method, &reply, err);
    if (reused && result == -ECONNRESET)
        result = call_once(peer, method, &reply, err);
    if (result < 0)
        return NULL;

    void *message = grpc_unpack(type, &reply);
    if (!message)
        error_set(err, EBADMSG, "its answer to %s cannot be decoded", method);
    return message;
}

int grpc_peer_start(struct grpc_peer *peer, const char *method, const ProtobufCMessage *request,
                    struct error *err)
{
    /* Reading first finds out whether the server has closed an idle connection. */
    if (peer->channel && grpc_pump(peer->channel, err) < 0)
        grpc_peer_disconnect(peer);
    if (ensure_connected(peer, err) < 0)
        return -err->code;

    peer->began_ms = monotonic_ms();
    peer->stream = grpc_start(peer->channel, method, request, err);
    if (peer->stream)
        return 0;
    grpc_peer_disconnect(peer);
    return -err->code;
}

int64_t grpc_peer_deadline_ms(const struct grpc_peer *peer)
{
    return peer->stream ? peer->began_ms + peer->timeout_ms : NEVER_MS;
}

int grpc_peer_poll(struct grpc_peer *peer, struct buffer *reply, struct error *err)
{
    if (!peer->stream)
        return 0;

    int pumped = grpc_pump(peer->channel, err);
    int result = grpc_reply(peer->stream, reply, err);
    if (result == 0 && pumped < 0)
        result = pumped;
    if (result == 0 && monotonic_ms() >= grpc_peer_deadline_ms(peer))
        result = error_set(err, ETIMEDOUT, "the call timed out");
    if (result != 0)
        peer->stream = NULL;
    if (pumped < 0 || (result < 0 && result != -EREMOTEIO))
        grpc_peer_disconnect(peer);
    return result;
}
