#include "wattle/table/bus.h"

#include <msgpack.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <zmq.h>

enum {
    MAX_EVENT_BYTES = 256,

    /*
     * ZeroMQ drops what does not fit in a queue. A reader sends each peer all its subscriptions at
     * once, one for each section that it reads, and would never hear of a section whose one is
     * lost.
     */
    QUEUED_MESSAGES = 2 * MAX_SECTIONS,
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
    if (out->out_fd < 0 || (member->no_connect && (out->in_fd = listen_on(member, "in", err)) < 0))
        return -err->code;
    return 0;
}

static bool set_option(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static bool open_end(struct bus_end *end, void *context, int type)
{
    const int64_t max_bytes = MAX_EVENT_BYTES;
    void *socket = zmq_socket(context, type);
    size_t fd_bytes = sizeof end->fd;

    *end = (struct bus_end){ .socket = socket, .unread = true };
    return socket && set_option(socket, ZMQ_SNDHWM, QUEUED_MESSAGES) &&
           set_option(socket, ZMQ_RCVHWM, QUEUED_MESSAGES) &&
           set_option(socket, ZMQ_RECONNECT_IVL, RECONNECT_MS) &&
           set_option(socket, ZMQ_HANDSHAKE_IVL, 0) &&
           set_option(socket, ZMQ_IMMEDIATE, 1) && /* no queues for a peer that is not running */
           zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &max_bytes, sizeof max_bytes) == 0 &&
           zmq_getsockopt(socket, ZMQ_FD, &end->fd, &fd_bytes) == 0;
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
    /* The prefix is the whole event but its generation, for which 0 packs into one byte. */
    msgpack_sbuffer event;
    pack_event(&event, section, 0);
    int result = zmq_setsockopt(bus->subscriber.socket, ZMQ_SUBSCRIBE, event.data, event.size - 1);
    msgpack_sbuffer_destroy(&event);
    return result == 0;
}

static bool carries(const struct table *table, const struct section *section, unsigned reader)
{
    return table_may_read(table, reader, section) && !(section->types & SELDOM_ROWS);
}

static bool feeds(const struct table *table, unsigned writer, unsigned reader)
{
    const struct member *member = &table->members[writer];
    for (unsigned i = 0; i < member->sections; i++)
        if (carries(table, &table->sections[member->first_section + i], reader))
            return true;
    return false;
}

bool bus_reaches(const struct table *table, const struct section *section, unsigned reader)
{
    return carries(table, section, reader) && !table_on_standby(table, section->writer) &&
           !table_on_standby(table, reader);
}

/* A connection takes memory even if its peer is not there, so it is made once the peer is. */
static void connect_to_writers(struct bus *bus)
{
    const struct table *table = bus->table;

    for (unsigned i = 0; i < table->member_count; i++) {
        if (!bus->awaits[i] || table_dormant(table, i) || table_on_standby(table, i))
            continue;
        bus->awaits[i] = !attach(bus->subscriber.socket, &table->members[i], "out", -1);
        bus->subscriber.unread = true;
    }
}

static bool wire(struct bus *bus, const struct bus_sockets *sockets)
{
    const struct table *table = bus->table;
    const struct member *self = &table->members[bus->member];

    for (unsigned i = 0; i < table->section_count; i++)
        if (carries(table, &table->sections[i], bus->member) && !subscribe(bus, i))
            return false;
    if (!attach(bus->publisher.socket, self, "out", sockets->out_fd))
        return false;
    if (self->no_connect)
        return attach(bus->subscriber.socket, self, "in", sockets->in_fd);

    /* The supervisor is not on the bus: it must stay free of threads in order to fork. */
    for (unsigned i = SUPERVISOR + 1; i < table->member_count; i++) {
        const struct member *peer = &table->members[i];
        bus->awaits[i] = feeds(table, i, bus->member);
        if (peer->no_connect && feeds(table, bus->member, i) &&
            !attach(bus->publisher.socket, peer, "in", -1))
            return false;
    }
    connect_to_writers(bus);
    return true;
}

int bus_open(struct bus *bus, const struct table *table, unsigned member,
             const struct bus_sockets *sockets, struct error *err)
{
    *bus = (struct bus){ .table = table, .member = member, .context = zmq_ctx_new() };
    if (!bus->context || zmq_ctx_set(bus->context, ZMQ_MAX_SOCKETS, 2) < 0 ||
        !open_end(&bus->publisher, bus->context, ZMQ_XPUB) ||
        !open_end(&bus->subscriber, bus->context, ZMQ_SUB) ||
        !set_option(bus->publisher.socket, ZMQ_XPUB_VERBOSE, 1) || !wire(bus, sockets))
        return error_set(err, errno, "join the event bus: %s", zmq_strerror(errno));
    return 0;
}

void bus_announce(struct bus *bus, unsigned section)
{
    msgpack_sbuffer event;
    pack_event(&event, section, bus->table->sections[section].header->generation);
    zmq_send(bus->publisher.socket, event.data, event.size, ZMQ_DONTWAIT);
    bus->publisher.unread = true;
    msgpack_sbuffer_destroy(&event);
}

/* The length of the next message; negative once there is none. */
static int receive(struct bus_end *end, void *message, size_t bytes)
{
    int length = end->unread ? zmq_recv(end->socket, message, bytes, ZMQ_DONTWAIT) : -1;
    end->unread = length >= 0;
    return length;
}

/* A reader that has just joined missed whatever was announced before. */
static void greet_subscribers(struct bus *bus)
{
    const struct table *table = bus->table;
    unsigned char subscription[3]; /* 1, then the prefix: the array's header and the section */

    for (unsigned i = 0; bus->publisher.unread && i < MAX_SECTIONS; i++)
        if (receive(&bus->publisher, subscription, sizeof subscription) == sizeof subscription &&
            subscription[0] == 1 && subscription[2] < table->section_count &&
            table->sections[subscription[2]].writer == bus->member)
            bus_announce(bus, subscription[2]);
}

/* zmq_poll() would ask both sockets before and after each wait, at two system calls a time. */
void bus_poll(struct bus *bus, struct pollfd *fds, size_t count, int timeout_ms)
{
    struct pollfd all[2 + BUS_MAX_OTHER_FDS] = { { bus->subscriber.fd, POLLIN, 0 },
                                                 { bus->publisher.fd, POLLIN, 0 } };
    char event[MAX_EVENT_BYTES];

    connect_to_writers(bus);
    greet_subscribers(bus);
    memcpy(all + 2, fds, count * sizeof *fds);
    poll(all, 2 + count, bus->subscriber.unread || bus->publisher.unread ? 0 : timeout_ms);
    memcpy(fds, all + 2, count * sizeof *fds);

    bus->subscriber.unread |= all[0].revents != 0;
    bus->publisher.unread |= all[1].revents != 0;
    for (unsigned i = 0; bus->subscriber.unread && i < MAX_SECTIONS; i++)
        receive(&bus->subscriber, event, sizeof event);
    greet_subscribers(bus);
}
