/*
 * ttrpc as NRI carries it: two byte streams, called channels, interleaved in frames on one socket.
 *
 *   frame:    u32 channel, u32 length, bytes
 *   message:  u32 length of the body, u32 stream, u8 type, u8 flags, body
 *
 * Integers are big-endian. A message may span frames.
 */
#pragma once

#include "ttrpc.pb-c.h"
#include "wattle/base/error.h"
#include "wattle/base/text.h"

enum {
    /* A runtime splits its list of containers at 4 MiB, but containerd 1.7 sends it whole. */
    TTRPC_MAX_BODY_BYTES = 16 << 20,
    TTRPC_UNIMPLEMENTED = 12,
};

enum ttrpc_channel {
    TTRPC_THEIR_CALLS = 1, /* the runtime's requests, and our replies */
    TTRPC_OUR_CALLS = 2,
};

struct ttrpc {
    int fd; /* -1 while closed */

    /* Private */
    struct buffer unread;     /* from the socket */
    struct buffer partial[2]; /* by channel, the message that is arriving */
    uint32_t frame_channel, frame_left_bytes;
};

struct ttrpc_message {
    enum ttrpc_channel channel;
    uint32_t stream;
    struct buffer body; /* the caller's to free */
};

/* Takes over `fd`, which must not block. */
void ttrpc_open(struct ttrpc *ttrpc, int fd);
void ttrpc_close(struct ttrpc *ttrpc);

/* Returns 1 with the next whole message, or 0 if none has arrived. After an error, close. */
int ttrpc_receive(struct ttrpc *ttrpc, struct ttrpc_message *out, struct error *err);

/* Makes our one call. Its reply arrives on TTRPC_OUR_CALLS. */
int ttrpc_call(struct ttrpc *ttrpc, const char *service, const char *method,
               const ProtobufCMessage *request, struct error *err);

/* `payload` may be NULL. `code` is 0 for a success. */
int ttrpc_reply(struct ttrpc *ttrpc, uint32_t stream, int code, const ProtobufCMessage *payload,
                struct error *err);
