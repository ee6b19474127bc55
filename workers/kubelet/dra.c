#include "dra.h"

#include "listing.h"
#include "wattle/base/log.h"
#include "wattle/worker/broker.h"

static void hang_up(struct dra_call *call)
{
    grpc_close(call->channel);
    *call = (struct dra_call){ 0 };
}

void dra_start(struct dra_call *call, int broker_fd, int64_t timeout_ms)
{
    struct error err;

    if (call->channel)
        return;
    int fd = broker_ask(broker_fd, BROKER_DRA_DRIVER, 0, "");
    if (fd < 0)
        return;
    call->channel = grpc_open(fd);
    call->stream = grpc_start(call->channel, POD_RESOURCES_SERVICE "List", NULL, &err);
    call->give_up_ms = monotonic_ms() + timeout_ms;
    if (!call->stream)
        hang_up(call);
}

struct pollfd dra_pollfd(const struct dra_call *call)
{
    return call->channel ? grpc_pollfd(call->channel) : (struct pollfd){ .fd = -1 };
}

bool dra_finish(struct dra_call *call, Kubelet__Listing **listing)
{
    AUTO_BUFFER struct buffer reply = { 0 };
    struct error err = { .text = "it does not answer" };

    if (!call->channel)
        return false;
    int pumped = grpc_pump(call->channel, &err);
    int replied = grpc_reply(call->stream, &reply, &err);
    if (replied == 0 && pumped >= 0 && monotonic_ms() < call->give_up_ms)
        return false;

    *listing = replied > 0 ? grpc_unpack(&kubelet__listing__descriptor, &reply) : NULL;
    if (replied <= 0)
        log_write(LOG_LEVEL_DEBUG, "the DRA driver: %s", err.text);
    hang_up(call);
    return true;
}
