/* Keeps a plugin for each socket in the registration directory and those below it. */
#include <dirent.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "advisor.h"
#include "wattle/worker/broker.h"

enum {
    MAX_ENTRIES = 1024,
    MAX_DEPTH = 4,
    SCAN_GAP_MS = 50,
    RESCAN_MS = HEARTBEAT_MS, /* for what the watch misses: subdirectories, a replaced directory */
};

struct scan {
    struct registry *registry;
    int broker_fd;
    unsigned entries;
};

static void note_socket(struct registry *registry, const char *path, int *fd, ino_t inode)
{
    for (size_t i = 0; i < registry->count; i++) {
        struct plugin *known = registry->plugins[i];
        if (known->inode == inode && text_equal(known->path, path)) {
            known->listed = true;
            return;
        }
    }
    if (registry->count == MAX_SOCKETS) {
        error_set(&registry->last_error, E2BIG, "it holds over %d sockets", MAX_SOCKETS);
        return;
    }

    struct plugin *plugin = registry->plugins[registry->count++] = xcalloc(1, sizeof *plugin);
    plugin->path = text_format("%s", path);
    plugin->file_fd = take_fd(fd);
    plugin->inode = inode;
    plugin->listed = true;
}

static void visit(struct scan *scan, const char *path, unsigned depth);

static void list_directory(struct scan *scan, const char *path, int fd, unsigned depth)
{
    DIR *directory = check_alloc(fdopendir(fd));

    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (++scan->entries > MAX_ENTRIES) {
            error_set(&scan->registry->last_error, E2BIG, "it holds over %d files", MAX_ENTRIES);
            break;
        }
        if (entry->d_name[0] == '.' ||
            (entry->d_type != DT_SOCK && entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN))
            continue;
        AUTO_FREE char *child = text_format("%s%s%s", path, *path ? "/" : "", entry->d_name);
        visit(scan, child, depth + 1);
    }
    closedir(directory);
}

static void visit(struct scan *scan, const char *path, unsigned depth)
{
    struct registry *registry = scan->registry;
    AUTO_CLOSE int fd = broker_ask(scan->broker_fd, BROKER_PLUGIN_FILE, 0, path);
    struct stat file;

    if (fd < 0 && fd != -ENOENT && fd != -EXDEV)
        error_system(&registry->last_error, -fd, "open %.200s", *path ? path : "it");
    if (fd < 0 || fstat(fd, &file) < 0)
        return;

    /* Watch before listing, so that a socket made in between is not missed. */
    if (depth == 0 && (registry->watch_fd < 0 || registry->watched_inode != file.st_ino)) {
        close_if_open(&registry->watch_fd);
        registry->watch_fd = broker_ask(scan->broker_fd, BROKER_PLUGIN_WATCH, 0, "");
        registry->watched_inode = file.st_ino;
    }
    if (S_ISSOCK(file.st_mode))
        note_socket(registry, path, &fd, file.st_ino);
    else if (S_ISDIR(file.st_mode) && depth <= MAX_DEPTH)
        list_directory(scan, path, take_fd(&fd), depth);
}

static void scan_directory(struct registry *registry, struct hub *hub)
{
    registry->last_error = (struct error){ 0 };
    registry->scanned_ms = hub->now_ms;
    registry->outdated = false;
    for (size_t i = 0; i < registry->count; i++)
        registry->plugins[i]->listed = false;
    visit(&(struct scan){ registry, hub->worker->broker_fd, 0 }, "", 0);

    for (size_t i = registry->count; i-- > 0;) {
        struct plugin *plugin = registry->plugins[i];
        if (plugin->listed)
            continue;
        registry->plugins[i] = registry->plugins[--registry->count];
        plugin_remove(plugin, registry, hub);
    }
}

static void read_events(struct registry *registry)
{
    _Alignas(struct inotify_event) char events[4096];
    ssize_t got = registry->watch_fd < 0 ? 0 : read(registry->watch_fd, events, sizeof events);

    registry->outdated |= got > 0;
    for (const char *at = events; at < events + MAX(got, 0);) {
        const struct inotify_event *event = (const struct inotify_event *)at;
        at += sizeof *event + event->len;
        if (event->mask & IN_IGNORED)
            registry->watched_inode = 0;
    }
}

size_t registry_run(struct registry *registry, struct hub *hub)
{
    size_t advising = 0;

    read_events(registry);
    if (hub_due(hub, registry->scanned_ms + (registry->outdated ? SCAN_GAP_MS : RESCAN_MS)))
        scan_directory(registry, hub);
    hub_due(hub, registry->scanned_ms + RESCAN_MS);
    if (registry->watch_fd >= 0)
        hub_wait_for(hub, (struct pollfd){ registry->watch_fd, POLLIN, 0 });
    if (registry->last_error.code)
        problem_add(&hub->problems, &this_node, SEVERITY_WARNING,
                    "plugins in %.200s may be missed: %s", hub->worker->options->plugin_dir,
                    registry->last_error.text);

    for (size_t i = 0; i < registry->count; i++) {
        plugin_run(registry->plugins[i], registry, hub);
        advising += registry->plugins[i]->stage == ADVISING;
    }
    return advising;
}
