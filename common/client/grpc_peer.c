#include "wattle/client/grpc.h"

static int attempt(struct grpc_peer *peer, const char *method, const ProtobufCMessage *request,
                   struct buffer *reply, struct error *err)
{
    if (!peer->channel) {
        int fd = broker_ask(peer->broker_fd, peer->socket, 0, "");
        if (fd < 0)
            return error_system(err, -fd, "connect to its socket");
        peer->channel = grpc_open(fd);
        grpc_shrink(peer->channel, peer->shrink);
    }

    int result = grpc_call(peer->channel, method, request, peer->timeout_ms, reply, err);
    if (result < 0 && result != -EBUSY) {
        grpc_close(peer->channel);
        peer->channel = NULL;
    }
    return result;
}

int grpc_peer_call(struct grpc_peer *peer, const char *method, const ProtobufCMessage *request,
                   struct buffer *reply, struct error *err)
{
    bool reused = peer->channel != NULL;

    /* The server may have closed an idle connection, or restarted, since the last call. */
    int result = attempt(peer, method, request, reply, err);
    return reused && result == -ECONNRESET ? attempt(peer, method, request, reply, err) : result;
}

void *grpc_peer_fetch(struct grpc_peer *peer, const char *method,
                      const ProtobufCMessageDescriptor *type, struct error *err)
{
    AUTO_BUFFER struct buffer reply = { 0 };

    if (grpc_peer_call(peer, method, NULL, &reply, err) < 0)
        return NULL;
    void *message = grpc_unpack(type, &reply);
    if (!message)
        error_set(err, EBADMSG, "its answer to %s cannot be decoded", method);
    return message;
}
