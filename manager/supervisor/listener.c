/* The TCP sockets on which workers serve. They outlive a worker, so no connection is refused. */
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "supervisor.h"

enum {
    PORT_PATIENCE_MS = 1000,
    PORT_RETRY_MS = 5,
};

static int listen_at(const struct addrinfo *address)
{
    AUTO_CLOSE int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const int on = 1, off = 0;

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        (address->ai_family == AF_INET6 &&
         setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off) < 0) ||
        bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
        return -errno;
    return take_fd(&fd);
}

static int listen_on_host(const char *host, const char *port)
{
    const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
    struct addrinfo *found;

    if (getaddrinfo(host, port, &hints, &found) != 0)
        return -EADDRNOTAVAIL;
    /* The workers of an agent that was killed a moment ago may still have the port. */
    int fd = listen_at(found);
    for (int waited_ms = 0; fd == -EADDRINUSE && waited_ms < PORT_PATIENCE_MS;
         waited_ms += PORT_RETRY_MS) {
        sleep_ms(PORT_RETRY_MS);
        fd = listen_at(found);
    }
    freeaddrinfo(found);
    return fd;
}

int listener_open(const char *address, struct error *err)
{
    const char *colon = strrchr(address, ':');
    uint32_t port;

    if (!colon || !text_to_u32(colon + 1, &port) || port > UINT16_MAX)
        return error_set(err, EINVAL, "\"%s\" is not HOST:PORT, :PORT or 0", address);

    int bracket = *address == '[' && colon - address >= 2;
    AUTO_FREE char *host =
        text_format("%.*s", (int)(colon - address) - 2 * bracket, address + bracket);
    int fd = listen_on_host(*host ? host : "::", colon + 1);
    if (fd == -EAFNOSUPPORT && !*host) /* a kernel without IPv6 */
        fd = listen_on_host("0.0.0.0", colon + 1);
    return fd < 0 ? error_system(err, -fd, "listen on %s", address) : fd;
}
