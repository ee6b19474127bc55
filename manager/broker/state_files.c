/* The files that workers keep on disk. They get descriptors, and never see the directories. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "broker.h"
#include "open.h"

#define TEMP_PREFIX "."

static char *state_file_name(const struct worker_spec *spec, unsigned replica)
{
    return text_format("%s.%u.json", spec->name, replica);
}

bool state_files_exist(const struct supervisor *supervisor, const struct worker_spec *spec)
{
    AUTO_FREE char *name = state_file_name(spec, 0);
    return supervisor->state_fd >= 0 && faccessat(supervisor->state_fd, name, F_OK, 0) == 0;
}

/* Also removes the temporary file of a write that was cut short, and a quarantined file. */
static void erase(int directory_fd, const char *name)
{
    AUTO_FREE char *temp = text_format(TEMP_PREFIX "%s", name);
    AUTO_FREE char *quarantined = text_format("%s" DAMAGED_SUFFIX, name);

    unlinkat(directory_fd, name, 0);
    unlinkat(directory_fd, temp, 0);
    unlinkat(directory_fd, quarantined, 0);
}

void state_files_erase(const struct supervisor *supervisor, const struct worker_spec *spec)
{
    for (unsigned replica = 0; supervisor->state_fd >= 0 && replica < MAX_REPLICAS; replica++) {
        AUTO_FREE char *name = state_file_name(spec, replica);
        erase(supervisor->state_fd, name);
    }
    if (supervisor->checkpoint_fd >= 0 && spec->may.checkpoint)
        erase(supervisor->checkpoint_fd, CHECKPOINT_FILE);
}

struct stored_file {
    int directory_fd; /* or a negative errno */
    char name[NAME_MAX], temp[NAME_MAX], quarantined[NAME_MAX];
};

static struct stored_file readable_file(const struct supervisor *supervisor,
                                        const struct child *child, uint32_t number)
{
    bool checkpoint = number == STORE_CHECKPOINT;
    struct stored_file file = { .directory_fd =
                                    checkpoint ? supervisor->checkpoint_fd : supervisor->state_fd };
    AUTO_FREE char *name =
        checkpoint ? text_format(CHECKPOINT_FILE) : state_file_name(child->spec, number);

    if (checkpoint && !child->spec->may.checkpoint)
        file.directory_fd = -EPERM;
    TEXT_COPY(file.name, name);
    TEXT_PRINT(file.temp, TEMP_PREFIX "%s", name);
    TEXT_PRINT(file.quarantined, "%s" DAMAGED_SUFFIX, name);
    return file;
}

static struct stored_file writable_file(const struct supervisor *supervisor,
                                        const struct child *child, uint32_t number)
{
    if (number != child->replica && number != STORE_CHECKPOINT)
        return (struct stored_file){ .directory_fd = -EPERM };
    return readable_file(supervisor, child, number);
}

static int open_in(int directory_fd, const char *name, int flags)
{
    return directory_fd < 0 ? directory_fd : checked(openat(directory_fd, name, flags, 0600));
}

static int rename_in(int directory_fd, const char *from, const char *to)
{
    if (directory_fd < 0)
        return directory_fd;
    return renameat(directory_fd, from, directory_fd, to) < 0 ? -errno : NO_DESCRIPTOR;
}

int state_files_open(const struct supervisor *supervisor, const struct child *child,
                     uint32_t number)
{
    struct stored_file file = readable_file(supervisor, child, number);
    return open_in(file.directory_fd, file.name, READ_FLAGS);
}

int state_files_temp(const struct supervisor *supervisor, const struct child *child,
                     uint32_t number)
{
    struct stored_file file = writable_file(supervisor, child, number);
    return open_in(file.directory_fd, file.temp,
                   O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);
}

int state_files_commit(const struct supervisor *supervisor, const struct child *child,
                       uint32_t number)
{
    struct stored_file file = writable_file(supervisor, child, number);
    return rename_in(file.directory_fd, file.temp, file.name);
}

int state_files_quarantine(const struct supervisor *supervisor, const struct child *child,
                           uint32_t number)
{
    struct stored_file file = writable_file(supervisor, child, number);
    return rename_in(file.directory_fd, file.name, file.quarantined);
}
