/* A connection to the runtime with one call at a time. Nothing here blocks. */
#pragma once

#include "wattle/client/grpc.h"

enum { CALL_TIMEOUT_MS = 2500 };

/* Starts out zeroed. */
struct call {
    struct grpc_channel *channel;
    struct grpc_stream *stream; /* NULL unless a call is under way */
    int64_t began_ms;
};

/* `method` is one of RuntimeService's. Connects through the broker, if need be. */
int call_start(struct call *call, int broker_fd, const char *method,
               const ProtobufCMessage *request, struct error *err);

/* 1 with the reply, 0 while it is under way, or an error: -EREMOTEIO if the runtime refuses. */
int call_poll(struct call *call, struct buffer *reply, struct error *err);
