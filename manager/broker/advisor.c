/*
 * The advisor worker's sockets. Advisors can write to these directories, so nothing in them is
 * followed: a link there must not get the supervisor to connect, as root, to some other socket.
 */
#include <fcntl.h>
#include <libgen.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "broker.h"
#include "open.h"

enum {
    DIRECTORY_MODE = 0750,
    SOCKET_UMASK = 0117,
    BACKLOG = 16,
};

int advisor_listen_at(const char *path)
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

int advisor_open_plugin_file(const char *directory, const char *path)
{
    struct error err;
    struct stat file;

    if (!*path)
        return make_directory(directory, DIRECTORY_MODE, &err);

    AUTO_CLOSE int fd = open_beneath(directory, path);
    if (fd >= 0 && fstat(fd, &file) == 0 && S_ISDIR(file.st_mode))
        return checked(openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    return take_fd(&fd);
}
