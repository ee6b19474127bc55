/* What the other end of a gRPC connection sends. The first byte says which end this is. */
#include "wattle/client/grpc.h"

#include <sys/socket.h>

#include "fuzz.h"
#include "pod_resources.pb-c.h"

enum { MESSAGE_LIMIT_BYTES = 1024 };

static void call_and_wait(struct grpc_channel *channel)
{
    AUTO_BUFFER struct buffer reply = { 0 };
    struct error err;

    if (grpc_call(channel, "/a/Unary", NULL, 60000, &reply, &err) < 0) {
        require_reason(&err);
        return;
    }
    AUTO_MESSAGE Kubelet__Listing *listing = grpc_unpack(&kubelet__listing__descriptor, &reply);
    REQUIRE(listing || reply.length > 0);
}

/* Two calls at once, as with an advisor. */
static void call_and_stream(struct grpc_channel *channel)
{
    AUTO_BUFFER struct buffer message = { 0 };
    struct error err;

    grpc_limit(channel, MESSAGE_LIMIT_BYTES);
    struct grpc_stream *call = grpc_start(channel, "/a/Unary", NULL, &err);
    struct grpc_stream *stream = grpc_start(channel, "/a/Stream", NULL, &err);
    REQUIRE(call && stream);

    for (bool open = true; open;) {
        open = grpc_pump(channel, &err) == 0;
        if (call && grpc_reply(call, &message, &err) != 0)
            call = NULL;
        REQUIRE(message.length <= MESSAGE_LIMIT_BYTES);
        open &= grpc_latest(stream, &message, &err) >= 0;
        REQUIRE(message.length <= MESSAGE_LIMIT_BYTES);
    }
    require_reason(&err);
}

static bool answer(const char *method, struct buffer *reply, void *context)
{
    (void)context;
    if (text_equal(method, "/a/Unary"))
        grpc_pack(NULL, reply);
    return reply->length > 0;
}

static void serve(struct grpc_channel *channel)
{
    struct error err;

    while (grpc_pump(channel, &err) == 0)
        continue;
    require_reason(&err);
}

FUZZ_TARGET(grpc)
{
    static void (*const parts[])(struct grpc_channel *) = { serve, call_and_wait, call_and_stream };
    size_t part = (uint8_t)input->data[0] % COUNT_OF(parts);
    int ends[2];

    if (input->length == 0)
        return;
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    AUTO_CLOSE int peer_fd = ends[1];
    write_all(peer_fd, input->data + 1, input->length - 1);
    shutdown(peer_fd, SHUT_WR);

    struct grpc_channel *channel =
        parts[part] == serve ? grpc_serve(ends[0], answer, NULL) : grpc_open(ends[0]);
    parts[part](channel);
    grpc_close(channel);
}
