/* The client's end of a gRPC connection. */
#include "grpc_channel.h"

static int on_close(nghttp2_session *session, int32_t id, uint32_t code, void *channel)
{
    struct grpc_stream *stream = channel_stream(channel, id);

    (void)session, (void)code;
    if (stream)
        stream->closed = true;
    return 0;
}

static ssize_t send_request(nghttp2_session *session, int32_t id, uint8_t *out, size_t room,
                            uint32_t *flags, nghttp2_data_source *source, void *channel)
{
    (void)session, (void)source;
    return stream_send(channel_stream(channel, id), out, room, flags);
}

struct grpc_channel *grpc_open(int fd)
{
    nghttp2_session_callbacks *callbacks = channel_callbacks();

    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    return channel_new(fd, callbacks, nghttp2_session_client_new);
}

struct grpc_stream *grpc_start(struct grpc_channel *channel, const char *method,
                               const ProtobufCMessage *request, struct error *err)
{
    const nghttp2_nv headers[] = {
        grpc_header(":method", "POST"), grpc_header(":scheme", "http"),
        grpc_header(":path", method),   grpc_header(":authority", "localhost"),
        grpc_header("te", "trailers"),  grpc_header("content-type", "application/grpc"),
    };
    const nghttp2_data_provider body = { .read_callback = send_request };
    struct grpc_stream *stream = channel_add_stream(channel);
    int32_t id = stream ? nghttp2_submit_request(channel->session, NULL, headers, COUNT_OF(headers),
                                                 &body, NULL)
                        : -1;

    if (id < 0) {
        error_set(err, ECONNRESET, "the connection is used up");
        return NULL;
    }
    stream->id = id;
    grpc_pack(request, &stream->unsent);
    return stream;
}

/* The result of a finished call: 0, or its gRPC status as an error. */
static int outcome(const struct grpc_stream *stream, struct error *err)
{
    int code = stream->status == STATUS_RESOURCE_EXHAUSTED ? EBUSY
               : stream->status == STATUS_UNIMPLEMENTED    ? ENOSYS
                                                           : EREMOTEIO;

    if (stream->status == STATUS_NONE)
        return error_set(err, ECONNRESET, "the connection was closed");
    return stream->status == STATUS_OK
               ? 0
               : error_set(err, code, "gRPC status %d: %s", stream->status, stream->message);
}

int grpc_reply(struct grpc_stream *stream, struct buffer *reply, struct error *err)
{
    if (!stream->closed)
        return 0;

    int result = outcome(stream, err);
    result = result < 0 ? result : stream_take_messages(stream, reply, err);
    if (result >= 0 && (result != 1 || stream->received.length > 0))
        result = error_set(err, EBADMSG, "the reply is not one plain message");
    stream_release(stream);
    return result;
}

int grpc_latest(struct grpc_stream *stream, struct buffer *message, struct error *err)
{
    int count = stream_take_messages(stream, message, err);

    if (count != 0 || !stream->closed)
        return MIN(count, 1);
    return outcome(stream, err) < 0 ? -err->code : error_set(err, ENODATA, "the stream has ended");
}

int grpc_call(struct grpc_channel *channel, const char *method, const ProtobufCMessage *request,
              int64_t timeout_ms, struct buffer *reply, struct error *err)
{
    int64_t deadline_ms = monotonic_ms() + timeout_ms;
    struct grpc_stream *stream = grpc_start(channel, method, request, err);

    if (!stream)
        return -err->code;
    for (;;) {
        int pumped = grpc_pump(channel, err);
        int replied = grpc_reply(stream, reply, err);
        if (replied != 0 || pumped < 0)
            return replied != 0 ? MIN(replied, 0) : pumped;

        struct pollfd socket = grpc_pollfd(channel);
        int64_t left_ms = deadline_ms - monotonic_ms();
        if (left_ms <= 0 || poll(&socket, 1, (int)left_ms) == 0)
            return error_set(err, ETIMEDOUT, "the call timed out");
    }
}
