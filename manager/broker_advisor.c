/*
 * The advisor worker's sockets. Advisors can write to these directories, so nothing in them is
 * followed: a link there must not get the supervisor to connect, as root, to some other socket.
 */
#include <fcntl.h>
#include <libgen.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "supervisor.h"

#define LOOK_FLAGS (O_PATH | O_NOFOLLOW | O_CLOEXEC)

enum {
    DIRECTORY_MODE = 0750,
    SOCKET_UMASK = 0117,
    BACKLOG = 16,
};

static int checked(int fd)
{
    return fd < 0 ? -errno : fd;
}

/* An O_PATH descriptor. -EXDEV if the path could lead out of the directory. */
static int look_beneath(const char *directory, const char *path)
{
    AUTO_FREE char *copy = text_format("%s", path);
    AUTO_CLOSE int fd = checked(open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC));
    struct stat file;

    for (char *rest = copy, *name; fd >= 0 && (name = strsep(&rest, "/"));) {
        if (!*name || text_equal(name, ".."))
            return -EXDEV;
        AUTO_CLOSE int parent_fd = fd;
        fd = checked(openat(parent_fd, name, LOOK_FLAGS));
        if (fd >= 0 && (fstat(fd, &file) < 0 || S_ISLNK(file.st_mode)))
            return -EXDEV;
    }
    return take_fd(&fd);
}

/* Takes over `looked_fd`, which may be a negative errno. */
static int connect_to(int looked_fd)
{
    AUTO_CLOSE int file_fd = looked_fd;
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    struct stat file;

    if (file_fd < 0)
        return file_fd;
    if (fstat(file_fd, &file) < 0 || !S_ISSOCK(file.st_mode) || file.st_nlink > 1)
        return -EXDEV;

    /* By way of the descriptor, so that it is this very file. */
    TEXT_PRINT(address.sun_path, "/proc/self/fd/%d", file_fd);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ? -errno
                                                                                  : take_fd(&fd);
}

/* Replaces an earlier socket, and no other kind of file. */
static int listen_at(const char *path)
{
    AUTO_FREE char *parent = text_format("%s", path);
    const char *name = strrchr(path, '/') + 1;
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    struct stat file;
    struct error err;

    AUTO_CLOSE int directory_fd = make_directory(dirname(parent), DIRECTORY_MODE, &err);
    if (directory_fd < 0)
        return directory_fd;
    AUTO_FREE char *short_path = text_format("/proc/self/fd/%d/%s", directory_fd, name);
    if (strlen(short_path) >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    memcpy(address.sun_path, short_path, strlen(short_path));
    if (fstatat(directory_fd, name, &file, AT_SYMLINK_NOFOLLOW) == 0 && S_ISSOCK(file.st_mode))
        unlinkat(directory_fd, name, 0);

    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    mode_t usual = umask(SOCKET_UMASK);
    bool bound = fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
    umask(usual);
    return !bound || listen(fd, BACKLOG) < 0 ? -errno : take_fd(&fd);
}

/* A directory comes ready to be listed, and anything else only to be looked at. */
static int open_plugin_file(const char *directory, const char *path)
{
    struct error err;
    struct stat file;

    if (!*path)
        return make_directory(directory, DIRECTORY_MODE, &err);

    AUTO_CLOSE int fd = look_beneath(directory, path);
    if (fd >= 0 && fstat(fd, &file) == 0 && S_ISDIR(file.st_mode))
        return checked(openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    return take_fd(&fd);
}

static int watch_plugins(const char *directory)
{
    AUTO_CLOSE int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    uint32_t events = IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF;
    return fd < 0 || inotify_add_watch(fd, directory, events) < 0 ? -errno : take_fd(&fd);
}

int broker_serve_advisor(const struct options *options, const struct broker_request *request)
{
    switch (request->item) {
    case BROKER_ADVISOR:
        return connect_to(checked(open(options->cpu_advisor_socket, LOOK_FLAGS)));
    case BROKER_ADVISOR_LISTENER:
        return listen_at(options->cpu_plugin_socket);
    case BROKER_PLUGIN:
        return connect_to(look_beneath(options->plugin_dir, request->name));
    case BROKER_PLUGIN_FILE:
        return open_plugin_file(options->plugin_dir, request->name);
    case BROKER_PLUGIN_WATCH:
        return watch_plugins(options->plugin_dir);
    default:
        return -EPERM;
    }
}
