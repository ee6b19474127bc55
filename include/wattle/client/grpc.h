/* gRPC over a connected socket, on nghttp2: a client, and a server of unary calls. */
#pragma once

#include <poll.h>
#include <protobuf-c/protobuf-c.h>

#include "wattle/base/error.h"
#include "wattle/base/text.h"
#include "wattle/worker/broker.h"

struct grpc_channel;
struct grpc_stream;

/* Takes over the socket. */
struct grpc_channel *grpc_open(int fd);

/* Also ends the channel's streams. */
void grpc_close(struct grpc_channel *channel);

/* Sets the size limit for incoming messages. The default is MAX_DOCUMENT_BYTES. */
void grpc_limit(struct grpc_channel *channel, size_t message_bytes);

/*
 * Appends a smaller form of one large top-level field of a unary reply. `field` is encoded as a
 * message by itself. Fields are shrunk as they arrive, before they count towards the size limit.
 */
typedef void grpc_shrink_fn(const struct buffer *field, struct buffer *out);

/*
 * Sends a request (NULL for an empty one) and leaves the reply's message in `reply`. Returns -EBUSY
 * if the server is limiting its rate. After any other error the channel must be closed.
 */
int grpc_call(struct grpc_channel *channel, const char *method, const ProtobufCMessage *request,
              int64_t timeout_ms, struct buffer *reply, struct error *err);

/*
 * Decodes an untrusted message, in time and memory that its size bounds. NULL if it is damaged.
 * Hold the result in an AUTO_MESSAGE.
 */
void *grpc_unpack(const ProtobufCMessageDescriptor *type, const struct buffer *bytes);

#define AUTO_MESSAGE __attribute__((cleanup(grpc_free_message)))
void grpc_free_message(void *pointer);

/* ---- Calls that do not block ---- */

/* What to wait for before the next grpc_pump(). */
struct pollfd grpc_pollfd(const struct grpc_channel *channel);

/*
 * Reads a bounded amount and writes what it can. After an error the channel must be closed, though
 * what has arrived can still be taken.
 */
int grpc_pump(struct grpc_channel *channel, struct error *err);

/* Begins a call, which the next grpc_pump() sends. NULL if the channel can take no more. */
struct grpc_stream *grpc_start(struct grpc_channel *channel, const char *method,
                               const ProtobufCMessage *request, struct error *err);

/*
 * For a unary call. Returns 0 while the call is under way. Otherwise frees the stream, and returns
 * 1 or an error. The server's errors are -EBUSY, -ENOSYS (no such method) and -EREMOTEIO.
 */
int grpc_reply(struct grpc_stream *stream, struct buffer *reply, struct error *err);

/*
 * For a call that streams its replies: 1 with the newest whole message, dropping any before it;
 * 0 if there is none yet; or an error once the call is over, when the channel must be closed.
 */
int grpc_latest(struct grpc_stream *stream, struct buffer *message, struct error *err);

/* Answers a call with grpc_pack(), or returns false if there is no such method. */
typedef bool grpc_answer_fn(const char *method, struct buffer *reply, void *context);

/* The server's end of a connection. Request messages are ignored. Takes over the socket. */
struct grpc_channel *grpc_serve(int fd, grpc_answer_fn *answer, void *context);

/* Appends a message (NULL for an empty one) in wire format, with gRPC's prefix. */
void grpc_pack(const ProtobufCMessage *message, struct buffer *out);

/* ---- A client that makes one unary call at a time, and connects through the broker ---- */

struct grpc_peer {
    int broker_fd;
    enum broker_item socket;
    int64_t timeout_ms;
    size_t reply_limit_bytes; /* 0 for MAX_DOCUMENT_BYTES */
    grpc_shrink_fn *shrink;   /* may be NULL */

    struct grpc_channel *channel; /* NULL while not connected */
    struct grpc_stream *stream;   /* NULL unless a call of grpc_peer_start() is under way */
    int64_t began_ms;             /* when that call was started */
};

/* Sends an empty request and blocks. Returns the unpacked reply, or NULL on failure. */
void *grpc_peer_fetch(struct grpc_peer *peer, const char *method,
                      const ProtobufCMessageDescriptor *type, struct error *err);

/* Starts a call without blocking. */
int grpc_peer_start(struct grpc_peer *peer, const char *method, const ProtobufCMessage *request,
                    struct error *err);

/* Returns as grpc_reply() does, or -ETIMEDOUT. Also returns 0 if no call is under way. */
int grpc_peer_poll(struct grpc_peer *peer, struct buffer *reply, struct error *err);

/* When the call under way times out; NEVER_MS if there is none. */
int64_t grpc_peer_deadline_ms(const struct grpc_peer *peer);

/* Closes the connection, if any, which cancels the call under way. */
void grpc_peer_disconnect(struct grpc_peer *peer);
