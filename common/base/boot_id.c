#include "wattle/base/boot_id.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "wattle/base/text.h"

int boot_id_open(int root_fd)
{
    const int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int fd = openat(root_fd, BOOT_ID_FILE, flags);

    /* A container shares its host's boot id, so the host's /proc need not be mounted. */
    if (fd < 0)
        fd = open("/" BOOT_ID_FILE, flags);
    return fd < 0 ? -errno : fd;
}

void boot_id_read(int opened_fd, char out[UID_BYTES])
{
    AUTO_CLOSE int fd = opened_fd;
    char line[UID_BYTES] = "";

    if (fd >= 0 && read(fd, line, sizeof line - 1) > 0)
        line[strcspn(line, "\n")] = '\0';
    text_copy(out, UID_BYTES, line);
}
