#include "open.h"

#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "wattle/base/text.h"

int checked(int fd)
{
    return fd < 0 ? -errno : fd;
}

int open_below(const char *root, const char *path, int flags)
{
    AUTO_FREE char *whole = text_format("%s/%s", root, path);
    return checked(open(whole, flags));
}

int open_beneath(const char *directory, const char *path)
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

int connect_to(int looked_fd, int type)
{
    AUTO_CLOSE int file_fd = looked_fd;
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    if (file_fd < 0)
        return file_fd;

    /* Going through /proc reaches the very file that was checked, whatever its path's length. */
    TEXT_PRINT(address.sun_path, "/proc/self/fd/%d", file_fd);
    AUTO_CLOSE int fd = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ? -errno
                                                                                  : take_fd(&fd);
}

int connect_untrusted(int looked_fd, int type)
{
    AUTO_CLOSE int file_fd = looked_fd;
    struct stat file;

    if (file_fd >= 0 && (fstat(file_fd, &file) < 0 || !S_ISSOCK(file.st_mode) || file.st_nlink > 1))
        return -EXDEV;
    return connect_to(take_fd(&file_fd), type);
}

int watch_directory(const char *directory, uint32_t events)
{
    AUTO_CLOSE int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return fd < 0 || inotify_add_watch(fd, directory, events) < 0 ? -errno : take_fd(&fd);
}
