#include "grpc_channel.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    PREFIX_BYTES = 5, /* a message's prefix: its compression flag, then its length */
    PUMP_BYTES = 64 << 10,
    LARGE_FIELD_BYTES = 16 << 10,
    MAX_QUEUED_FRAMES = 256, /* frames pile up if the peer sends requests and never reads */

    /* The total that decoding may allocate. Real messages need less than ten times their size. */
    UNPACK_BYTES = 64 << 10,
    UNPACK_FACTOR = 32,
};

void grpc_pack(const ProtobufCMessage *message, struct buffer *out)
{
    size_t bytes = message ? protobuf_c_message_get_packed_size(message) : 0;
    uint32_t length = htonl((uint32_t)bytes);

    buffer_add(out, "", 1);
    buffer_add(out, &length, sizeof length);
    if (message)
        protobuf_c_message_pack(message, (uint8_t *)buffer_extend(out, bytes));
}

static void *allocate_from_budget(void *context, size_t bytes)
{
    size_t *left_bytes = context;

    if (bytes > *left_bytes)
        return NULL;
    *left_bytes -= bytes;
    return malloc(bytes);
}

static void free_from_budget(void *context, void *pointer)
{
    (void)context;
    free(pointer);
}

/* protobuf-c copies a whole field each time it recurs. The budget bounds that quadratic cost. */
void *grpc_unpack(const ProtobufCMessageDescriptor *type, const struct buffer *bytes)
{
    size_t left_bytes = UNPACK_BYTES + UNPACK_FACTOR * bytes->length;
    ProtobufCAllocator budget = { allocate_from_budget, free_from_budget, &left_bytes };

    return protobuf_c_message_unpack(type, &budget, bytes->length,
                                     (const uint8_t *)buffer_text(bytes));
}

void grpc_free_message(void *pointer)
{
    protobuf_c_message_free_unpacked(*(ProtobufCMessage **)pointer, NULL);
}

nghttp2_nv grpc_header(const char *name, const char *value)
{
    return (nghttp2_nv){ (uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value),
                         NGHTTP2_NV_FLAG_NONE };
}

struct grpc_stream *channel_stream(struct grpc_channel *channel, int32_t id)
{
    for (size_t i = 0; i < MAX_STREAMS; i++)
        if (channel->streams[i].id == id)
            return &channel->streams[i];
    return NULL;
}

struct grpc_stream *channel_add_stream(struct grpc_channel *channel)
{
    struct grpc_stream *stream = channel_stream(channel, 0);

    if (stream)
        *stream = (struct grpc_stream){ .status = STATUS_NONE, .channel = channel };
    return stream;
}

void stream_release(struct grpc_stream *stream)
{
    buffer_free(&stream->unsent);
    buffer_free(&stream->received);
    stream->id = 0;
}

ssize_t stream_send(struct grpc_stream *stream, uint8_t *out, size_t room, uint32_t *flags)
{
    if (!stream)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;

    size_t bytes = MIN(room, stream->unsent.length - stream->sent_bytes);
    memcpy(out, buffer_text(&stream->unsent) + stream->sent_bytes, bytes);
    stream->sent_bytes += bytes;
    if (stream->sent_bytes == stream->unsent.length)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)bytes;
}

static int too_long(const struct grpc_channel *channel, struct error *err)
{
    size_t kib = channel->message_limit_bytes >> 10;
    return error_set(err, EMSGSIZE, "a message is past the limit of %zu %s",
                     kib % 1024 ? kib : kib / 1024, kib % 1024 ? "KiB" : "MiB");
}

int stream_take_messages(struct grpc_stream *stream, struct buffer *out, struct error *err)
{
    struct buffer *received = &stream->received;
    size_t last = 0, end = 0;
    uint32_t length;
    int count = 0;

    for (; received->length - end >= PREFIX_BYTES; count++) {
        memcpy(&length, received->data + end + 1, sizeof length);
        if (received->data[end])
            return error_set(err, EBADMSG, "a message is compressed, or is not gRPC's");
        if (ntohl(length) > stream->channel->message_limit_bytes)
            return too_long(stream->channel, err);
        if (ntohl(length) > received->length - end - PREFIX_BYTES)
            break;
        last = end + PREFIX_BYTES;
        end = last + ntohl(length);
    }
    if (count > 0) {
        buffer_clear(out);
        buffer_add(out, received->data + last, end - last);
        buffer_drop_front(received, end);
    }
    return count;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_bytes, const uint8_t *value, size_t value_bytes, uint8_t flags,
                     void *channel)
{
    struct grpc_stream *stream = channel_stream(channel, frame->hd.stream_id);
    uint32_t status;

    (void)session, (void)name_bytes, (void)value_bytes, (void)flags;
    if (!stream)
        return 0;
    if (text_equal((const char *)name, ":path"))
        TEXT_COPY(stream->method, (const char *)value);
    if (text_equal((const char *)name, "grpc-status") && text_to_u32((const char *)value, &status))
        stream->status = (int)MIN(status, INT16_MAX);
    if (text_equal((const char *)name, "grpc-message"))
        TEXT_COPY(stream->message, (const char *)value);
    return 0;
}

/* The size of the length-delimited field at `data`, with its tag; 0 if it is incomplete. */
static size_t field_bytes(const uint8_t *data, size_t available)
{
    uint64_t length = 0;

    if (available == 0 || (data[0] & 0x87) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return 0;
    for (size_t i = 1; i < available && i <= 5; i++) {
        length |= (uint64_t)(data[i] & 0x7f) << (7 * (i - 1));
        if (!(data[i] & 0x80))
            return length <= available - i - 1 ? i + 1 + length : 0;
    }
    return 0;
}

static void shrink_fields(struct grpc_stream *stream, grpc_shrink_fn *shrink)
{
    struct buffer *received = &stream->received;

    for (size_t at; (at = PREFIX_BYTES + stream->shrunk_bytes) < received->length;) {
        size_t bytes = field_bytes((uint8_t *)received->data + at, received->length - at);
        AUTO_BUFFER struct buffer rest = { 0 };
        uint32_t length;

        if (bytes == 0)
            return;
        if (bytes < LARGE_FIELD_BYTES) {
            stream->shrunk_bytes += bytes;
            continue;
        }
        shrink(&(struct buffer){ .data = received->data + at, .length = bytes }, &rest);
        stream->shrunk_bytes += rest.length;
        memcpy(&length, received->data + 1, sizeof length);
        length = htonl(ntohl(length) - (uint32_t)bytes + (uint32_t)rest.length);
        memcpy(received->data + 1, &length, sizeof length);

        buffer_add(&rest, received->data + at + bytes, received->length - at - bytes);
        received->length = at;
        buffer_add(received, rest.data, rest.length);
    }
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t bytes, void *context)
{
    struct grpc_channel *channel = context;
    struct grpc_stream *stream = channel_stream(channel, id);

    (void)session, (void)flags;
    if (!stream)
        return 0;

    /* There is room for one message, and for what came after it in the same pump. */
    if (stream->received.length + bytes >
        channel->message_limit_bytes + PUMP_BYTES + PREFIX_BYTES) {
        channel->overflowed = true;
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    }
    buffer_add(&stream->received, data, bytes);
    if (channel->shrink)
        shrink_fields(stream, channel->shrink);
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

nghttp2_session_callbacks *channel_callbacks(void)
{
    nghttp2_session_callbacks *callbacks = NULL;

    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_send_callback(check_alloc(callbacks), send_bytes);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    return callbacks;
}

struct grpc_channel *channel_new(int fd, nghttp2_session_callbacks *callbacks,
                                 int (*create)(nghttp2_session **,
                                               const nghttp2_session_callbacks *, void *))
{
    static const nghttp2_settings_entry settings[] = {
        { NGHTTP2_SETTINGS_ENABLE_PUSH, 0 },
        { NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MAX_STREAMS },
    };
    struct grpc_channel *channel = xcalloc(1, sizeof *channel);

    create(&channel->session, callbacks, channel);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_submit_settings(check_alloc(channel->session), NGHTTP2_FLAG_NONE, settings,
                            COUNT_OF(settings));
    channel->fd = fd;
    channel->message_limit_bytes = MAX_DOCUMENT_BYTES;
    return channel;
}

void grpc_close(struct grpc_channel *channel)
{
    nghttp2_session_del(channel->session);
    close_if_open(&channel->fd);
    for (size_t i = 0; i < MAX_STREAMS; i++)
        stream_release(&channel->streams[i]);
    free(channel);
}

void grpc_limit(struct grpc_channel *channel, size_t message_bytes)
{
    channel->message_limit_bytes = message_bytes;
}

struct pollfd grpc_pollfd(const struct grpc_channel *channel)
{
    short events = nghttp2_session_want_write(channel->session) ? POLLIN | POLLOUT : POLLIN;
    return (struct pollfd){ channel->fd, events, 0 };
}

int grpc_pump(struct grpc_channel *channel, struct error *err)
{
    nghttp2_session *session = channel->session;
    uint8_t chunk[4096];
    ssize_t got = sizeof chunk;

    for (size_t bytes = 0; got == sizeof chunk && bytes < PUMP_BYTES; bytes += sizeof chunk) {
        got = recv(channel->fd, chunk, sizeof chunk, MSG_DONTWAIT);
        if (got == 0 || (got < 0 && errno != EAGAIN))
            return error_set(err, ECONNRESET, "the connection was closed");
        if (got > 0 && nghttp2_session_mem_recv(session, chunk, (size_t)got) < 0)
            return channel->overflowed ? too_long(channel, err)
                                       : error_set(err, EPROTO, "what came is not HTTP/2");
    }
    if (nghttp2_session_send(session) != 0 ||
        (!nghttp2_session_want_read(session) && !nghttp2_session_want_write(session)))
        return error_set(err, ECONNRESET, "the connection was closed");
    if (nghttp2_session_get_outbound_queue_size(session) > MAX_QUEUED_FRAMES)
        return error_set(err, ENOBUFS, "the other end does not read");
    return 0;
}
