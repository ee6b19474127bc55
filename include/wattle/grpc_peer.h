/* A gRPC server on a socket that the broker connects to, as and when that is needed. */
#pragma once

#include "wattle/broker.h"
#include "wattle/grpc.h"

struct grpc_peer {
    int broker_fd;
    enum broker_item socket;
    int64_t timeout_ms;
    struct grpc_channel *channel; /* NULL while not connected */
};

/* As grpc_call(). */
int grpc_peer_call(struct grpc_peer *peer, const char *method, const ProtobufCMessage *request,
                   struct buffer *reply, struct error *err);

/* Sends an empty request, and returns the unpacked reply or NULL. */
void *grpc_peer_fetch(struct grpc_peer *peer, const char *method,
                      const ProtobufCMessageDescriptor *type, struct error *err);
