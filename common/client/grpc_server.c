/* The server's end. Each call is answered as soon as its request is complete. */
#include "grpc_channel.h"

enum { MAX_REQUEST_BYTES = 4096 };

static int on_begin(nghttp2_session *session, const nghttp2_frame *frame, void *channel)
{
    (void)session;
    if (frame->hd.type != NGHTTP2_HEADERS || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;

    struct grpc_stream *stream = channel_add_stream(channel);
    if (!stream)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    stream->id = frame->hd.stream_id;
    return 0;
}

static ssize_t send_reply(nghttp2_session *session, int32_t id, uint8_t *out, size_t room,
                          uint32_t *flags, nghttp2_data_source *source, void *channel)
{
    const nghttp2_nv ok = grpc_header("grpc-status", "0");
    ssize_t bytes = stream_send(channel_stream(channel, id), out, room, flags);

    (void)source;
    if (*flags & NGHTTP2_DATA_FLAG_EOF) {
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        nghttp2_submit_trailer(session, id, &ok, 1);
    }
    return bytes;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    const nghttp2_nv headers[] = {
        grpc_header(":status", "200"), grpc_header("content-type", "application/grpc"),
        grpc_header("grpc-status", "12"), /* STATUS_UNIMPLEMENTED, left off a real answer */
    };
    const nghttp2_data_provider body = { .read_callback = send_reply };
    struct grpc_channel *channel = context;
    struct grpc_stream *stream = channel_stream(channel, frame->hd.stream_id);

    if ((frame->hd.type != NGHTTP2_DATA && frame->hd.type != NGHTTP2_HEADERS) ||
        !(frame->hd.flags & NGHTTP2_FLAG_END_STREAM) || !stream)
        return 0;

    bool known = channel->answer(stream->method, &stream->unsent, channel->context);
    nghttp2_submit_response(session, stream->id, headers, COUNT_OF(headers) - known,
                            known ? &body : NULL);
    return 0;
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t code, void *channel)
{
    struct grpc_stream *stream = channel_stream(channel, id);

    (void)session, (void)code;
    if (stream)
        stream_release(stream);
    return 0;
}

struct grpc_channel *grpc_serve(int fd, grpc_answer_fn *answer, void *context)
{
    nghttp2_session_callbacks *callbacks = channel_callbacks();

    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);

    struct grpc_channel *channel = channel_new(fd, callbacks, nghttp2_session_server_new);
    channel->answer = answer;
    channel->context = context;
    grpc_limit(channel, MAX_REQUEST_BYTES);
    return channel;
}
