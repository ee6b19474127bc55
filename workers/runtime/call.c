#include "call.h"

#include "wattle/worker/broker.h"

/* The kubelet's own limit. Pods' authors can swell a listing, through their containers' hooks. */
enum { MAX_REPLY_BYTES = 16 << 20 };

static void hang_up(struct call *call)
{
    grpc_close(call->channel);
    *call = (struct call){ 0 };
}

int call_start(struct call *call, int broker_fd, const char *method,
               const ProtobufCMessage *request, struct error *err)
{
    AUTO_FREE char *path = text_format("/runtime.v1.RuntimeService/%s", method);

    /* The runtime may have closed an idle connection, or restarted, since the last call. */
    if (call->channel && grpc_pump(call->channel, err) < 0)
        hang_up(call);
    if (!call->channel) {
        int fd = broker_ask(broker_fd, BROKER_RUNTIME, 0, "");
        if (fd < 0)
            return error_system(err, -fd, "connect to its socket");
        call->channel = grpc_open(fd);
        grpc_limit(call->channel, MAX_REPLY_BYTES);
    }

    call->began_ms = monotonic_ms();
    call->stream = grpc_start(call->channel, path, request, err);
    if (call->stream)
        return 0;
    hang_up(call);
    return -err->code;
}

int call_poll(struct call *call, struct buffer *reply, struct error *err)
{
    int pumped = grpc_pump(call->channel, err);
    int result = grpc_reply(call->stream, reply, err);

    if (result == 0 && pumped < 0)
        result = pumped;
    if (result == 0 && monotonic_ms() >= call->began_ms + CALL_TIMEOUT_MS)
        result = error_set(err, ETIMEDOUT, "the call timed out");
    if (result != 0)
        call->stream = NULL;
    if (pumped < 0 || (result < 0 && result != -EREMOTEIO))
        hang_up(call); /* which also cancels the call */
    return result;
}
