/* Unary gRPC calls over a connected socket, on nghttp2. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "wattle/error.h"
#include "wattle/text.h"

struct grpc_channel;

/* Takes over the socket. */
struct grpc_channel *grpc_open(int fd);
void grpc_close(struct grpc_channel *channel);

/*
 * Sends a request (NULL for an empty one) and leaves the reply's message in `reply`. Returns -EBUSY
 * if the server is limiting its rate. After any other error the channel must be closed.
 */
int grpc_call(struct grpc_channel *channel, const char *method, const ProtobufCMessage *request,
              int64_t timeout_ms, struct buffer *reply, struct error *err);
