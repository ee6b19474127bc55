/* What gRPC's client and server share: a connection, its streams and their framing. */
#pragma once

#include <nghttp2/nghttp2.h>

#include "wattle/client/grpc.h"

enum { MAX_STREAMS = 4 };

enum grpc_status {
    STATUS_NONE = -1,
    STATUS_OK = 0,
    STATUS_RESOURCE_EXHAUSTED = 8,
    STATUS_UNIMPLEMENTED = 12,
};

struct grpc_stream {
    int32_t id; /* 0 while the slot is free */
    struct buffer unsent, received;
    size_t sent_bytes;
    size_t shrunk_bytes; /* how much of the incoming message shrink_fields() has handled */
    int status;
    bool closed;
    char method[128], message[128];
    const struct grpc_channel *channel;
};

struct grpc_channel {
    int fd;
    nghttp2_session *session;
    size_t message_limit_bytes;
    grpc_shrink_fn *shrink;
    bool overflowed;
    struct grpc_stream streams[MAX_STREAMS];

    /* Only in a server */
    grpc_answer_fn *answer;
    void *context;
};

/* The callbacks that both ends need. Their context is the channel. */
nghttp2_session_callbacks *channel_callbacks(void);

/* Takes over the socket and the callbacks. `create` makes a client's or a server's session. */
struct grpc_channel *channel_new(int fd, nghttp2_session_callbacks *callbacks,
                                 int (*create)(nghttp2_session **,
                                               const nghttp2_session_callbacks *, void *));

/* The stream with this id, or NULL. An id of 0 finds a free slot. */
struct grpc_stream *channel_stream(struct grpc_channel *channel, int32_t id);

/* Takes a free slot, which the caller then gives an id. NULL if there is none. */
struct grpc_stream *channel_add_stream(struct grpc_channel *channel);
void stream_release(struct grpc_stream *stream);

/* Copies the next of the unsent bytes, and sets NGHTTP2_DATA_FLAG_EOF with the last. */
ssize_t stream_send(struct grpc_stream *stream, uint8_t *out, size_t room, uint32_t *flags);

/* Takes all whole messages and leaves the last in `out`. Returns how many there were. */
int stream_take_messages(struct grpc_stream *stream, struct buffer *out, struct error *err);

nghttp2_nv grpc_header(const char *name, const char *value);
