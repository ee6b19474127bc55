/* Between rows and the messages of proto/cpu_advisor.proto. Nothing here does I/O. */
#pragma once

#include "wattle/client/grpc.h"
#include "wattle/model/qos.h"

/*
 * Checks a message whole against the machine and its profiles in `view`. Only if all of it is good
 * does it add rows to `out`, whose `advisor` and `expires_ms` the caller fills in.
 */
int advice_decode(const struct buffer *message, const struct rows *view, struct rows *out,
                  struct error *err);

/* Appends GetCheckpoint's reply. `view` holds the node's pods, zones, profiles and QOS_ROWS. */
void checkpoint_pack(const struct rows *view, struct buffer *out);

/* Katalyst's advice names every container that it knows of, and must fit in one message. */
enum { MAX_ANNOUNCED_CONTAINERS = 32 }; /* of one pod */

/* As pod_next_container(), but only through the containers that are sent to advisors. */
bool next_announced_container(const json_t *pod, size_t *cursor, struct pod_container *out);

/* Both start a call, as grpc_start() does. */
struct grpc_stream *call_add_container(struct grpc_channel *channel, const json_t *pod,
                                       const struct pod_container *container, enum qos_pool pool,
                                       struct error *err);
struct grpc_stream *call_remove_pod(struct grpc_channel *channel, const char *uid,
                                    struct error *err);
