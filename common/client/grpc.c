#include "wattle/grpc.h"

#include <arpa/inet.h>
#include <nghttp2/nghttp2.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    PREFIX_BYTES = 5, /* of a message: whether it is compressed, then its length */
    STATUS_NONE = -1,
    STATUS_OK = 0,
    STATUS_RESOURCE_EXHAUSTED = 8,
};

struct grpc_channel {
    int fd;
    nghttp2_session *session;

    /* The call in progress */
    int32_t stream;
    struct buffer unsent, *reply;
    int status;
    char message[128];
    bool closed;
};

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_bytes, const uint8_t *value, size_t value_bytes, uint8_t flags,
                     void *context)
{
    struct grpc_channel *channel = context;
    uint32_t status;

    (void)session, (void)name_bytes, (void)value_bytes, (void)flags;
    if (frame->hd.stream_id != channel->stream)
        return 0;
    if (text_equal((const char *)name, "grpc-status") && text_to_u32((const char *)value, &status))
        channel->status = (int)LESSER(status, INT16_MAX);
    if (text_equal((const char *)name, "grpc-message"))
        TEXT_COPY(channel->message, (const char *)value);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *data,
                   size_t bytes, void *context)
{
    struct grpc_channel *channel = context;

    (void)session, (void)flags;
    if (stream != channel->stream)
        return 0;
    if (channel->reply->length + bytes > MAX_DOCUMENT_BYTES)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    buffer_add(channel->reply, data, bytes);
    return 0;
}

static int on_close(nghttp2_session *session, int32_t stream, uint32_t code, void *context)
{
    struct grpc_channel *channel = context;

    (void)session, (void)code;
    channel->closed |= stream == channel->stream;
    return 0;
}

static ssize_t send_bytes(nghttp2_session *session, const uint8_t *data, size_t bytes, int flags,
                          void *context)
{
    const struct grpc_channel *channel = context;

    (void)session, (void)flags;
    ssize_t sent = send(channel->fd, data, bytes, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0)
        return sent;
    return errno == EAGAIN ? NGHTTP2_ERR_WOULDBLOCK : NGHTTP2_ERR_CALLBACK_FAILURE;
}

/* `source` is a buffer of what is left to send. */
static ssize_t read_request(nghttp2_session *session, int32_t stream, uint8_t *out, size_t room,
                            uint32_t *flags, nghttp2_data_source *source, void *context)
{
    struct buffer *unsent = source->ptr;
    size_t bytes = LESSER(room, unsent->length);

    (void)session, (void)stream, (void)context;
    memcpy(out, buffer_text(unsent), bytes);
    buffer_drop_front(unsent, bytes);
    if (unsent->length == 0)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)bytes;
}

static void frame_message(const ProtobufCMessage *message, struct buffer *out)
{
    size_t bytes = message ? protobuf_c_message_get_packed_size(message) : 0;
    uint32_t length = htonl((uint32_t)bytes);

    buffer_clear(out);
    buffer_add(out, "", 1);
    buffer_add(out, &length, sizeof length);
    if (message)
        protobuf_c_message_pack(message, (uint8_t *)buffer_extend(out, bytes));
}

struct grpc_channel *grpc_open(int fd)
{
    struct grpc_channel *channel = allocate(1, sizeof *channel);
    nghttp2_session_callbacks *callbacks = NULL;

    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_send_callback(must(callbacks), send_bytes);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    nghttp2_session_client_new(&channel->session, callbacks, channel);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_submit_settings(must(channel->session), NGHTTP2_FLAG_NONE, NULL, 0);
    channel->fd = fd;
    return channel;
}

void grpc_close(struct grpc_channel *channel)
{
    nghttp2_session_del(channel->session);
    close_if_open(&channel->fd);
    buffer_free(&channel->unsent);
    free(channel);
}

static nghttp2_nv header(const char *name, const char *value)
{
    return (nghttp2_nv){ (uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value),
                         NGHTTP2_NV_FLAG_NONE };
}

static int exchange_frames(struct grpc_channel *channel, int64_t deadline_ms, struct error *err)
{
    uint8_t chunk[4096];

    while (nghttp2_session_send(channel->session) == 0 && !channel->closed) {
        short events = nghttp2_session_want_write(channel->session) ? POLLIN | POLLOUT : POLLIN;
        int64_t left_ms = deadline_ms - monotonic_ms();
        if (left_ms <= 0 || poll(&(struct pollfd){ channel->fd, events, 0 }, 1, (int)left_ms) == 0)
            return error_set(err, ETIMEDOUT, "the call timed out");

        ssize_t got = recv(channel->fd, chunk, sizeof chunk, MSG_DONTWAIT);
        if (got == 0 || (got < 0 && errno != EAGAIN))
            break;
        if (got > 0 && nghttp2_session_mem_recv(channel->session, chunk, (size_t)got) < 0)
            return error_set(err, EPROTO, "the reply is not HTTP/2, or is past the limit of 8 MiB");
    }
    return channel->status == STATUS_NONE ? error_set(err, ECONNRESET, "the connection was closed")
                                          : 0;
}

int grpc_call(struct grpc_channel *channel, const char *method, const ProtobufCMessage *request,
              int64_t timeout_ms, struct buffer *reply, struct error *err)
{
    const nghttp2_nv headers[] = {
        header(":method", "POST"), header(":scheme", "http"),
        header(":path", method),   header(":authority", "localhost"),
        header("te", "trailers"),  header("content-type", "application/grpc"),
    };
    const nghttp2_data_provider body = { .source.ptr = &channel->unsent,
                                         .read_callback = read_request };

    frame_message(request, &channel->unsent);
    buffer_clear(reply);
    channel->reply = reply;
    channel->status = STATUS_NONE;
    channel->message[0] = '\0';
    channel->closed = false;
    channel->stream =
        nghttp2_submit_request(channel->session, NULL, headers, COUNT_OF(headers), &body, NULL);
    if (channel->stream < 0)
        return error_set(err, ECONNRESET, "the connection is used up");
    if (exchange_frames(channel, monotonic_ms() + timeout_ms, err) < 0)
        return -err->code;
    if (channel->status != STATUS_OK)
        return error_set(err, channel->status == STATUS_RESOURCE_EXHAUSTED ? EBUSY : EREMOTEIO,
                         "gRPC status %d: %s", channel->status, channel->message);

    uint32_t length = 0;
    if (reply->length >= PREFIX_BYTES)
        memcpy(&length, reply->data + 1, sizeof length);
    if (reply->length < PREFIX_BYTES || reply->data[0] ||
        ntohl(length) != reply->length - PREFIX_BYTES)
        return error_set(err, EBADMSG, "the reply is not one plain message");
    buffer_drop_front(reply, PREFIX_BYTES);
    return 0;
}
