#include "wattle/worker/broker.h"

#include <sys/socket.h>

#include "wattle/base/text.h"

/* A reply is an int, with at most one descriptor attached. */
struct reply {
    int result;
    struct iovec payload;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr reply_message(struct reply *reply)
{
    reply->payload = (struct iovec){ &reply->result, sizeof reply->result };
    return (struct msghdr){
        .msg_iov = &reply->payload,
        .msg_iovlen = 1,
        .msg_control = reply->control,
        .msg_controllen = sizeof reply->control,
    };
}

int broker_ask(int channel_fd, enum broker_item item, uint32_t number, const char *name)
{
    struct broker_request request = { .item = item, .number = number };
    struct reply reply = { .result = -EPIPE };
    struct msghdr message = reply_message(&reply);

    if (strlen(name) >= sizeof request.name)
        return -ENAMETOOLONG;
    memcpy(request.name, name, strlen(name) + 1);
    if (send(channel_fd, &request, sizeof request, MSG_NOSIGNAL) < 0 ||
        recvmsg(channel_fd, &message, MSG_CMSG_CLOEXEC) < 0)
        return -errno;

    const struct cmsghdr *attached = CMSG_FIRSTHDR(&message);
    if (attached)
        memcpy(&reply.result, CMSG_DATA(attached), sizeof reply.result);
    return message.msg_flags & MSG_CTRUNC ? -EMFILE : reply.result;
}

void broker_wake(int channel_fd, unsigned member)
{
    struct broker_request request = { .item = BROKER_WAKE, .number = member };
    send(channel_fd, &request, sizeof request, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void broker_reply(int channel_fd, int result, int fd)
{
    struct reply reply = { .result = result };
    struct msghdr message = reply_message(&reply);
    struct cmsghdr *attached = CMSG_FIRSTHDR(&message);

    attached->cmsg_level = SOL_SOCKET;
    attached->cmsg_type = SCM_RIGHTS;
    attached->cmsg_len = CMSG_LEN(sizeof fd);
    memcpy(CMSG_DATA(attached), &fd, sizeof fd);
    if (fd < 0)
        message.msg_controllen = 0;

    /* A worker that does not collect its replies must not be able to block the supervisor. */
    sendmsg(channel_fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}
