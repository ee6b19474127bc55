#include "ttrpc.h"

#include <endian.h>
#include <sys/socket.h>

enum {
    FRAME_HEADER_BYTES = 8,
    MESSAGE_HEADER_BYTES = 10,
    READ_BYTES = 16384,
    TYPE_REQUEST = 1,
    TYPE_REPLY = 2,
};

void ttrpc_open(struct ttrpc *ttrpc, int fd)
{
    *ttrpc = (struct ttrpc){ .fd = fd };
}

void ttrpc_close(struct ttrpc *ttrpc)
{
    close_if_open(&ttrpc->fd);
    buffer_free(&ttrpc->unread);
    for (size_t i = 0; i < COUNT_OF(ttrpc->partial); i++)
        buffer_free(&ttrpc->partial[i]);
    ttrpc_open(ttrpc, -1);
}

static uint32_t get_u32(const char *bytes)
{
    uint32_t number;

    memcpy(&number, bytes, sizeof number);
    return be32toh(number);
}

static void add_u32(struct buffer *out, size_t number)
{
    uint32_t bytes = htobe32((uint32_t)number);
    buffer_add(out, &bytes, sizeof bytes);
}

/* How long the message is, as far as its first bytes tell. */
static size_t message_bytes(const struct buffer *partial)
{
    return MESSAGE_HEADER_BYTES +
           (partial->length < MESSAGE_HEADER_BYTES ? 0 : (size_t)get_u32(partial->data));
}

static int begin_frame(struct ttrpc *ttrpc, struct error *err)
{
    ttrpc->frame_channel = get_u32(ttrpc->unread.data);
    ttrpc->frame_left_bytes = get_u32(ttrpc->unread.data + sizeof(uint32_t));
    buffer_drop_front(&ttrpc->unread, FRAME_HEADER_BYTES);
    if (ttrpc->frame_channel != TTRPC_THEIR_CALLS && ttrpc->frame_channel != TTRPC_OUR_CALLS)
        return error_set(err, EBADMSG, "it uses the unknown channel %u", ttrpc->frame_channel);
    return 0;
}

/* Moves unread bytes of the frame to its channel's message. Returns 1 if that is then whole. */
static int continue_frame(struct ttrpc *ttrpc, struct ttrpc_message *out, struct error *err)
{
    struct buffer *partial = &ttrpc->partial[ttrpc->frame_channel - 1];
    size_t available = MIN(ttrpc->unread.length, ttrpc->frame_left_bytes);
    size_t bytes = MIN(available, message_bytes(partial) - partial->length);

    buffer_add(partial, ttrpc->unread.data, bytes);
    buffer_drop_front(&ttrpc->unread, bytes);
    ttrpc->frame_left_bytes -= (uint32_t)bytes;
    if (message_bytes(partial) > MESSAGE_HEADER_BYTES + TTRPC_MAX_BODY_BYTES)
        return error_set(err, EMSGSIZE, "its message is past the limit of %d MiB",
                         TTRPC_MAX_BODY_BYTES >> 20);
    if (partial->length < message_bytes(partial))
        return 0;

    int type = (unsigned char)partial->data[2 * sizeof(uint32_t)];
    if (type != (ttrpc->frame_channel == TTRPC_THEIR_CALLS ? TYPE_REQUEST : TYPE_REPLY))
        return error_set(err, EBADMSG, "it sends a message of type %d on channel %u", type,
                         ttrpc->frame_channel);
    *out = (struct ttrpc_message){ ttrpc->frame_channel, get_u32(partial->data + sizeof(uint32_t)),
                                   *partial };
    *partial = (struct buffer){ 0 };
    buffer_drop_front(&out->body, MESSAGE_HEADER_BYTES);
    return 1;
}

/* Returns 1 if there are new bytes. */
static int read_more(struct ttrpc *ttrpc, struct error *err)
{
    char bytes[READ_BYTES];
    ssize_t got = recv(ttrpc->fd, bytes, sizeof bytes, MSG_DONTWAIT);

    if (got < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : error_system(err, errno, "receive");
    if (got == 0)
        return error_set(err, ECONNRESET, "it has closed the connection");
    buffer_add(&ttrpc->unread, bytes, (size_t)got);
    return 1;
}

int ttrpc_receive(struct ttrpc *ttrpc, struct ttrpc_message *out, struct error *err)
{
    for (int result;;) {
        if (ttrpc->unread.length < (ttrpc->frame_left_bytes ? 1 : FRAME_HEADER_BYTES)) {
            if ((result = read_more(ttrpc, err)) <= 0)
                return result;
        } else if ((result = ttrpc->frame_left_bytes ? continue_frame(ttrpc, out, err)
                                                     : begin_frame(ttrpc, err)) != 0) {
            return result;
        }
    }
}

static void add_packed(struct buffer *out, const ProtobufCMessage *message)
{
    if (message)
        protobuf_c_message_pack(
            message, (uint8_t *)buffer_extend(out, protobuf_c_message_get_packed_size(message)));
}

/*
 * The header and the body need a frame each: the runtime's reader hangs on a frame that is larger
 * than it has asked for. Our messages are far smaller than a socket's buffer.
 */
static int send_message(struct ttrpc *ttrpc, enum ttrpc_channel channel, uint32_t stream,
                        const ProtobufCMessage *envelope, struct error *err)
{
    size_t body_bytes = protobuf_c_message_get_packed_size(envelope);
    const char type_and_flags[] = { channel == TTRPC_OUR_CALLS ? TYPE_REQUEST : TYPE_REPLY, 0 };
    AUTO_BUFFER struct buffer frames = { 0 };

    add_u32(&frames, channel);
    add_u32(&frames, MESSAGE_HEADER_BYTES);
    add_u32(&frames, body_bytes);
    add_u32(&frames, stream);
    buffer_add(&frames, type_and_flags, sizeof type_and_flags);
    if (body_bytes > 0) {
        add_u32(&frames, channel);
        add_u32(&frames, body_bytes);
        add_packed(&frames, envelope);
    }

    ssize_t sent = send(ttrpc->fd, frames.data, frames.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0)
        return error_system(err, errno, "send");
    return (size_t)sent < frames.length ? error_set(err, EAGAIN, "it has stopped reading") : 0;
}

int ttrpc_call(struct ttrpc *ttrpc, const char *service, const char *method,
               const ProtobufCMessage *request, struct error *err)
{
    Ttrpc__Request envelope = TTRPC__REQUEST__INIT;
    AUTO_BUFFER struct buffer packed = { 0 };

    add_packed(&packed, request);
    envelope.service = (char *)service;
    envelope.method = (char *)method;
    envelope.payload = (ProtobufCBinaryData){ packed.length, (uint8_t *)packed.data };
    return send_message(ttrpc, TTRPC_OUR_CALLS, 1, &envelope.base, err);
}

int ttrpc_reply(struct ttrpc *ttrpc, uint32_t stream, int code, const ProtobufCMessage *payload,
                struct error *err)
{
    Ttrpc__Reply envelope = TTRPC__REPLY__INIT;
    Ttrpc__Reply__Status status = TTRPC__REPLY__STATUS__INIT;
    AUTO_BUFFER struct buffer packed = { 0 };

    add_packed(&packed, payload);
    status.code = code;
    envelope.status = code ? &status : NULL;
    envelope.payload = (ProtobufCBinaryData){ packed.length, (uint8_t *)packed.data };
    return send_message(ttrpc, TTRPC_THEIR_CALLS, stream, &envelope.base, err);
}
