/* Opens root-only files and sockets for workers. No request can block, or name a new path. */
#include "broker.h"

#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/socket.h>

#include "open.h"
#include "wattle/base/boot_id.h"

#define POD_RESOURCES "var/lib/kubelet/pod-resources"
#define MANIFEST_EVENTS \
    (IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF)
#define PLUGIN_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF)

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

static int open_manifest(const char *directory, const char *name)
{
    return *name == '.' || strchr(name, '/') ? -EPERM : open_below(directory, name, READ_FLAGS);
}

static int open_tls_file(const struct options *options, const char *name)
{
    return options->webhook_cert_dir ? open_below(options->webhook_cert_dir, name, READ_FLAGS)
                                     : -EPERM;
}

/* The path of that number in `paths` or, given a name, a drop-in in that directory. */
static int open_kubelet_file(const char *host_root, const char *const *paths,
                             const struct broker_request *request)
{
    if (request->number >= MAX_REPEATS || !paths[request->number])
        return -EPERM;

    AUTO_FREE char *path = text_format("%s/%s", host_root, paths[request->number]);
    if (!*request->name)
        return checked(open(path, READ_FLAGS));
    return text_ends_with(request->name, KUBELET_DROP_IN_SUFFIX) && !strchr(request->name, '/')
               ? open_below(path, request->name, READ_FLAGS)
               : -EPERM;
}

static int connect_below(const char *root, const char *path)
{
    return connect_to(open_below(root, path, O_PATH | O_CLOEXEC), SOCK_STREAM);
}

/* A pod controls everything below the directory of its uid, so no link there is followed. */
static int connect_to_pod(const char *host_root, const char *uid)
{
    AUTO_FREE char *directory = text_format("%s/" TELEMETRY_DIRECTORY, host_root);
    AUTO_FREE char *path = text_format("%s/" TELEMETRY_SOCKET, uid);

    return strpbrk(uid, "./") ? -EPERM
                              : connect_untrusted(open_beneath(directory, path), SOCK_SEQPACKET);
}

/* Watches the parents of pods' cgroups, for either cgroup version and either kubelet driver. */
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

static int open_host_root(const struct options *options)
{
    return checked(open(options->host_root, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

static int open_boot_id(const struct options *options)
{
    AUTO_CLOSE int root_fd = open_host_root(options);
    return boot_id_open(root_fd);
}

static int serve(const struct supervisor *supervisor, struct child *child,
                 const struct broker_request *request)
{
    const struct options *options = supervisor->options;
    const char *manifests = options->manifests;
    uint64_t allowed = child->spec->may.ask | MAY_ASK(NUDGE) | MAY_ASK(WAKE);

    if (request->item >= BROKER_ITEMS || !(allowed >> request->item & 1))
        return -EPERM;

    switch ((enum broker_item)request->item) {
    case BROKER_NUDGE:
        return NO_DESCRIPTOR;
    case BROKER_WAKE:
        child_wake(supervisor, request->number);
        return NO_DESCRIPTOR;
    case BROKER_CREDENTIAL:
        return manifests ? -EPERM : open_credential(child, request->name);
    case BROKER_SEAL:
        child->sealed = true;
        return NO_DESCRIPTOR;
    case BROKER_MANIFEST_DIRECTORY:
        return manifests ? checked(open(manifests, READ_FLAGS | O_DIRECTORY)) : -EPERM;
    case BROKER_MANIFEST_WATCH:
        return manifests ? watch_directory(manifests, MANIFEST_EVENTS) : -EPERM;
    case BROKER_MANIFEST:
        return manifests ? open_manifest(manifests, request->name) : -EPERM;
    case BROKER_KUBELET:
        return connect_below(options->host_root, POD_RESOURCES "/kubelet.sock");
    case BROKER_DRA_DRIVER:
        return connect_below(options->host_root, POD_RESOURCES "/cci-dra-driver-podrsc.sock");
    case BROKER_RUNTIME:
        return connect_below("", options->runtime_endpoint);
    case BROKER_NRI:
        return connect_to(checked(open(options->nri_socket, O_PATH | O_CLOEXEC)), SOCK_STREAM);
    case BROKER_KUBELET_CONFIG:
        return open_kubelet_file(options->host_root, options->kubelet_configs, request);
    case BROKER_KUBELET_FLAGS:
        return open_kubelet_file(options->host_root, options->kubelet_flags, request);
    case BROKER_ADVISOR:
        return connect_untrusted(checked(open(options->cpu_advisor_socket, LOOK_FLAGS)),
                                 SOCK_STREAM);
    case BROKER_ADVISOR_LISTENER:
        return advisor_listen_at(options->cpu_plugin_socket);
    case BROKER_PLUGIN:
        return connect_untrusted(open_beneath(options->plugin_dir, request->name), SOCK_STREAM);
    case BROKER_PLUGIN_FILE:
        return advisor_open_plugin_file(options->plugin_dir, request->name);
    case BROKER_PLUGIN_WATCH:
        return watch_directory(options->plugin_dir, PLUGIN_EVENTS);
    case BROKER_TELEMETRY:
        return connect_to_pod(options->host_root, request->name);
    case BROKER_LISTENER:
        return checked(fcntl(child->listener_fd, F_DUPFD_CLOEXEC, 0));
    case BROKER_HOST_ROOT:
        return open_host_root(options);
    case BROKER_AGENT_TEMPLATE:
        return checked(open(AGENT_TEMPLATE_FILE, READ_FLAGS));
    case BROKER_BOOT_ID:
        return open_boot_id(options);
    case BROKER_POD_CGROUP_WATCH:
        return watch_pod_cgroups(options->host_root);
    case BROKER_WEBHOOK_CHAIN:
        return open_tls_file(options, WEBHOOK_CHAIN_FILE);
    case BROKER_WEBHOOK_KEY:
        return open_tls_file(options, WEBHOOK_KEY_FILE);
    case BROKER_METRICS_TOKEN:
        return options->metrics_token_file ? checked(open(options->metrics_token_file, READ_FLAGS))
                                           : -EPERM;
    case BROKER_STATE_OPEN:
        return state_files_open(supervisor, child, request->number);
    case BROKER_STATE_TEMP:
        return state_files_temp(supervisor, child, request->number);
    case BROKER_STATE_COMMIT:
        return state_files_commit(supervisor, child, request->number);
    case BROKER_STATE_QUARANTINE:
        return state_files_quarantine(supervisor, child, request->number);
    case BROKER_ITEMS:
        break;
    }
    return -EPERM;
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
    AUTO_CLOSE int fd = result == NO_DESCRIPTOR ? -1 : MAX(result, -1);
    if (request.item != BROKER_WAKE)
        broker_reply(child->channel_fd, MIN(result, 0), fd);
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
