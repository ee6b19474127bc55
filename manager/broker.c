/* Opens root-only files and sockets for workers. No request can block, or name a new path. */
#include "wattle/broker.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "supervisor.h"
#include "wattle/journal.h"

#define POD_RESOURCES "var/lib/kubelet/pod-resources"
#define READ_FLAGS (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

enum {
    PORT_PATIENCE_MS = 1000,
    PORT_RETRY_MS = 5,
};

static int checked(int fd)
{
    return fd < 0 ? -errno : fd;
}

static int open_credential(struct child *child, const char *path)
{
    for (char **known = child->credentials; known < child->credentials + MAX_CREDENTIALS; known++) {
        if (!*known && !child->sealed)
            *known = text_format("%s", path);
        if (*known && text_equal(*known, path))
            return checked(open(path, READ_FLAGS));
    }
    return -EPERM;
}

static int watch_manifests(const char *directory)
{
    AUTO_CLOSE int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    uint32_t events =
        IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF;
    return fd < 0 || inotify_add_watch(fd, directory, events) < 0 ? -errno : take_fd(&fd);
}

static int open_manifest(const char *directory, const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s", directory, name);
    return *name == '.' || strchr(name, '/') ? -EPERM : checked(open(path, READ_FLAGS));
}

static int open_below(const char *root, const char *path, int flags)
{
    AUTO_FREE char *whole = text_format("%s/%s", root, path);
    return checked(open(whole, flags));
}

/* Takes the result of opening the socket's file with O_PATH, and closes that. */
static int connect_to(int opened, int type)
{
    AUTO_CLOSE int socket_fd = opened;
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    if (socket_fd < 0)
        return socket_fd;

    /* By way of the descriptor, because the whole path may not fit in an address. */
    TEXT_PRINT(address.sun_path, "/proc/self/fd/%d", socket_fd);
    AUTO_CLOSE int fd = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ? -errno
                                                                                  : take_fd(&fd);
}

static int connect_below(const char *root, const char *path)
{
    return connect_to(open_below(root, path, O_PATH | O_CLOEXEC), SOCK_STREAM);
}

/* The pod controls all that is below its uid, so no link there is followed. */
static int connect_to_pod(const char *host_root, const char *uid)
{
    AUTO_FREE char *path = text_format("%s/" TELEMETRY_SOCKET, uid);
    struct stat file;

    if (!*uid || strpbrk(uid, "./"))
        return -EPERM;

    AUTO_CLOSE int fd = open_below(host_root, TELEMETRY_DIRECTORY, O_PATH | O_CLOEXEC);
    for (char *rest = path, *name; fd >= 0 && (name = strsep(&rest, "/"));) {
        AUTO_CLOSE int parent_fd = fd;
        fd = checked(openat(parent_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    }
    if (fd >= 0 && (fstat(fd, &file) < 0 || !S_ISSOCK(file.st_mode)))
        return -ENOTSOCK;
    return connect_to(take_fd(&fd), SOCK_SEQPACKET);
}

/* Under either cgroup version, and either of the kubelet's drivers. */
static int watch_pod_cgroups(const char *host_root)
{
    static const char *const hierarchies[] = { "", "cpu" };
    static const char *const groups[] = {
        "kubepods",
        "kubepods/burstable",
        "kubepods/besteffort",
        "kubepods.slice",
        "kubepods.slice/kubepods-burstable.slice",
        "kubepods.slice/kubepods-besteffort.slice",
    };
    AUTO_CLOSE int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    bool any = false;

    for (size_t i = 0; fd >= 0 && i < COUNT_OF(hierarchies) * COUNT_OF(groups); i++) {
        AUTO_FREE char *path =
            text_format("%s/sys/fs/cgroup/%s/%s", host_root, hierarchies[i / COUNT_OF(groups)],
                        groups[i % COUNT_OF(groups)]);
        any |= inotify_add_watch(fd, path, IN_CREATE | IN_DELETE) >= 0;
    }
    return any ? take_fd(&fd) : -ENOENT;
}

/* A container shares its host's boot id, so the host's /proc need not be mounted. */
static int open_boot_id(const char *host_root)
{
    int fd = open_below(host_root, BOOT_ID_FILE, READ_FLAGS);
    return fd < 0 ? open_below("", BOOT_ID_FILE, READ_FLAGS) : fd;
}

static int serve(const struct supervisor *supervisor, struct child *child,
                 const struct broker_request *request)
{
    const struct options *options = supervisor->options;
    const char *manifests = options->manifests;

    if (request->item == BROKER_NUDGE)
        return NO_DESCRIPTOR;
    if (request->item >= BROKER_ITEMS || !(child->spec->may.ask >> request->item & 1))
        return -EPERM;

    switch ((enum broker_item)request->item) {
    case BROKER_CREDENTIAL:
        return manifests ? -EPERM : open_credential(child, request->name);
    case BROKER_SEAL:
        child->sealed = true;
        return NO_DESCRIPTOR;
    case BROKER_MANIFEST_DIRECTORY:
        return manifests ? checked(open(manifests, READ_FLAGS | O_DIRECTORY)) : -EPERM;
    case BROKER_MANIFEST_WATCH:
        return manifests ? watch_manifests(manifests) : -EPERM;
    case BROKER_MANIFEST:
        return manifests ? open_manifest(manifests, request->name) : -EPERM;
    case BROKER_KUBELET:
        return connect_below(options->host_root, POD_RESOURCES "/kubelet.sock");
    case BROKER_DRA_DRIVER:
        return connect_below(options->host_root, POD_RESOURCES "/cci-dra-driver-podrsc.sock");
    case BROKER_RUNTIME:
        return connect_below("", options->runtime_endpoint);
    case BROKER_KUBELET_CONFIG:
        return open_below(options->host_root, KUBELET_CONFIG_FILE, READ_FLAGS);
    case BROKER_ADVISOR:
    case BROKER_ADVISOR_LISTENER:
    case BROKER_PLUGIN:
    case BROKER_PLUGIN_FILE:
    case BROKER_PLUGIN_WATCH:
        return broker_serve_advisor(options, request);
    case BROKER_TELEMETRY:
        return connect_to_pod(options->host_root, request->name);
    case BROKER_LISTENER:
        return checked(fcntl(child->listener_fd, F_DUPFD_CLOEXEC, 0));
    case BROKER_HOST_ROOT:
        return checked(open(options->host_root, O_PATH | O_DIRECTORY | O_CLOEXEC));
    case BROKER_AGENT_TEMPLATE:
        return checked(open(AGENT_TEMPLATE_FILE, READ_FLAGS));
    case BROKER_BOOT_ID:
        return open_boot_id(options->host_root);
    case BROKER_POD_CGROUP_WATCH:
        return watch_pod_cgroups(options->host_root);
    case BROKER_WEBHOOK_CHAIN:
        return open_below(options->webhook_cert_dir, WEBHOOK_CHAIN_FILE, READ_FLAGS);
    case BROKER_WEBHOOK_KEY:
        return open_below(options->webhook_cert_dir, WEBHOOK_KEY_FILE, READ_FLAGS);
    default:
        return storage_serve(supervisor, child, request);
    }
}

void broker_serve(struct supervisor *supervisor, struct child *child)
{
    struct broker_request request;

    ssize_t got = recv(child->channel_fd, &request, sizeof request, MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN)
        return;
    if (got != sizeof request || request.name[sizeof request.name - 1] != '\0') {
        broker_forget(child);
        return;
    }

    int result = serve(supervisor, child, &request);
    AUTO_CLOSE int fd = result == NO_DESCRIPTOR ? -1 : GREATER(result, -1);
    broker_reply(child->channel_fd, LESSER(result, 0), fd);
}

void broker_forget(struct child *child)
{
    close_if_open(&child->channel_fd);
    for (size_t i = 0; i < MAX_CREDENTIALS; i++) {
        free(child->credentials[i]);
        child->credentials[i] = NULL;
    }
    child->sealed = false;
}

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

int broker_listen(const char *address, struct error *err)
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
