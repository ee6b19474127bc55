#include "wattle/bus.h"

#include <msgpack.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <zmq.h>

enum {
    MAX_EVENT_BYTES = 256,
    QUEUED_EVENTS = 64,
    RECONNECT_MS = 20,
};

static int listen_on(const struct member *member, const char *direction, struct error *err)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    TEXT_PRINT(address.sun_path, "%s.%s", member->name, direction);

    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        chmod(address.sun_path, 0666) < 0 || listen(fd, 4 * MAX_MEMBERS) < 0)
        return error_system(err, errno, "listen on %s", address.sun_path);
    return take_fd(&fd);
}

int bus_listen(const struct member *member, struct bus_sockets *out, struct error *err)
{
    *out = (struct bus_sockets){ listen_on(member, "out", err), -1 };
    if (out->out_fd < 0 || (member->secluded && (out->in_fd = listen_on(member, "in", err)) < 0))
        return -err->code;
    return 0;
}

static bool set_option(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static void *open_socket(void *context, int type)
{
    const int64_t max_bytes = MAX_EVENT_BYTES;
    void *socket = zmq_socket(context, type);

    bool ready = socket && set_option(socket, ZMQ_SNDHWM, QUEUED_EVENTS) &&
                 set_option(socket, ZMQ_RCVHWM, QUEUED_EVENTS) &&
                 set_option(socket, ZMQ_RECONNECT_IVL, RECONNECT_MS) &&
                 set_option(socket, ZMQ_HANDSHAKE_IVL, 0) &&
                 zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &max_bytes, sizeof max_bytes) == 0;
    return ready ? socket : NULL;
}

/* Binds to the listener `fd`, or connects if that is -1. */
static bool attach(void *socket, const struct member *member, const char *direction, int fd)
{
    AUTO_FREE char *endpoint = text_format("ipc://%s.%s", member->name, direction);

    if (fd < 0)
        return zmq_connect(socket, endpoint) == 0;
    return set_option(socket, ZMQ_USE_FD, fd) && zmq_bind(socket, endpoint) == 0;
}

static void pack_event(msgpack_sbuffer *out, unsigned section, uint64_t generation)
{
    msgpack_packer packer;

    msgpack_sbuffer_init(out);
    msgpack_packer_init(&packer, out, msgpack_sbuffer_write);
    msgpack_pack_array(&packer, 2);
    msgpack_pack_unsigned_int(&packer, section);
    msgpack_pack_uint64(&packer, generation);
}

static bool subscribe(struct bus *bus, unsigned section)
{
    /* Everything but the generation, whose 0 packs into one byte. */
    msgpack_sbuffer event;
    pack_event(&event, section, 0);
    int result = zmq_setsockopt(bus->subscriber, ZMQ_SUBSCRIBE, event.data, event.size - 1);
    msgpack_sbuffer_destroy(&event);
    return result == 0;
}

static bool feeds(const struct table *table, unsigned writer, unsigned reader)
{
    const struct member *member = &table->members[writer];
    for (unsigned i = 0; i < member->sections; i++)
        if (table_is_input(table, reader, &table->sections[member->first_section + i]))
            return true;
    return false;
}

static bool wire(struct bus *bus, const struct bus_sockets *sockets)
{
    const struct table *table = bus->table;
    const struct member *self = &table->members[bus->member];

    for (unsigned i = 0; i < table->section_count; i++)
        if (table_is_input(table, bus->member, &table->sections[i]) && !subscribe(bus, i))
            return false;
    if (!attach(bus->publisher, self, "out", sockets->out_fd))
        return false;
    if (self->secluded)
        return attach(bus->subscriber, self, "in", sockets->in_fd);

    /* The supervisor is not on the bus: it must stay free of threads in order to fork. */
    for (unsigned i = SUPERVISOR + 1; i < table->member_count; i++) {
        const struct member *peer = &table->members[i];
        if (feeds(table, i, bus->member) && !attach(bus->subscriber, peer, "out", -1))
            return false;
        if (peer->secluded && feeds(table, bus->member, i) &&
            !attach(bus->publisher, peer, "in", -1))
            return false;
    }
    return true;
}

int bus_open(struct bus *bus, const struct table *table, unsigned member,
             const struct bus_sockets *sockets, struct error *err)
{
    *bus = (struct bus){ .table = table, .member = member, .context = zmq_ctx_new() };
    if (!bus->context || zmq_ctx_set(bus->context, ZMQ_MAX_SOCKETS, 2) < 0 ||
        !(bus->publisher = open_socket(bus->context, ZMQ_XPUB)) ||
        !(bus->subscriber = open_socket(bus->context, ZMQ_SUB)) ||
        !set_option(bus->publisher, ZMQ_XPUB_VERBOSE, 1) || !wire(bus, sockets))
        return error_set(err, errno, "join the event bus: %s", zmq_strerror(errno));
    return 0;
}

void bus_announce(struct bus *bus, unsigned section)
{
    msgpack_sbuffer event;
    pack_event(&event, section, bus->table->sections[section].header->generation);
    zmq_send(bus->publisher, event.data, event.size, ZMQ_DONTWAIT);
    msgpack_sbuffer_destroy(&event);
}

/* A reader that has just joined missed whatever was announced before. */
static void greet_subscribers(struct bus *bus)
{
    const struct table *table = bus->table;
    unsigned char subscription[3]; /* 1, then the prefix: the array's header and the section */

    for (unsigned i = 0; i < MAX_SECTIONS; i++) {
        int bytes = zmq_recv(bus->publisher, subscription, sizeof subscription, ZMQ_DONTWAIT);
        if (bytes < 0)
            break;
        if (bytes == sizeof subscription && subscription[0] == 1 &&
            subscription[2] < table->section_count &&
            table->sections[subscription[2]].writer == bus->member)
            bus_announce(bus, subscription[2]);
    }
}

void bus_poll(struct bus *bus, struct pollfd *fds, size_t count, int64_t timeout_ms)
{
    zmq_pollitem_t items[2 + BUS_MAX_OTHER_FDS] = {
        { .socket = bus->subscriber, .events = ZMQ_POLLIN },
        { .socket = bus->publisher, .events = ZMQ_POLLIN },
    };

    for (size_t i = 0; i < count; i++) {
        items[2 + i].fd = fds[i].fd;
        items[2 + i].events = (short)((fds[i].events & POLLIN ? ZMQ_POLLIN : 0) |
                                      (fds[i].events & POLLOUT ? ZMQ_POLLOUT : 0));
    }
    zmq_poll(items, (int)(2 + count), (long)timeout_ms);
    for (size_t i = 0; i < count; i++)
        fds[i].revents = (short)(items[2 + i].revents ? fds[i].events : 0);

    char event[MAX_EVENT_BYTES];
    for (unsigned i = 0; items[0].revents && i < MAX_SECTIONS; i++)
        if (zmq_recv(bus->subscriber, event, sizeof event, ZMQ_DONTWAIT) < 0)
            break;
    if (items[1].revents)
        greet_subscribers(bus);
}
