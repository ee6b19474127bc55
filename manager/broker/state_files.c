/* The files that workers keep on disk. They get descriptors, and never see the directories. */
#include "state_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "open.h"

#define DRAFT_PREFIX "."

static char *state_file_name(const struct worker_spec *spec, unsigned replica)
{
    return text_format("%s.%u.json", spec->name, replica);
}

static bool keeps_checkpoint(const struct worker_spec *spec)
{
    return text_equal(spec->name, "api") && (spec->may.ask & MAY_ASK(STATE_OPEN));
}

bool storage_has(const struct supervisor *supervisor, const struct worker_spec *spec)
{
    AUTO_FREE char *name = state_file_name(spec, 0);
    return supervisor->state_fd >= 0 && faccessat(supervisor->state_fd, name, F_OK, 0) == 0;
}

/* Also the draft that a worker leaves if it is killed as it writes, and a file set aside. */
static void erase(int directory_fd, const char *name)
{
    AUTO_FREE char *draft = text_format(DRAFT_PREFIX "%s", name);
    AUTO_FREE char *aside = text_format("%s" DAMAGED_SUFFIX, name);

    unlinkat(directory_fd, name, 0);
    unlinkat(directory_fd, draft, 0);
    unlinkat(directory_fd, aside, 0);
}

void storage_erase(const struct supervisor *supervisor, const struct worker_spec *spec)
{
    for (unsigned replica = 0; supervisor->state_fd >= 0 && replica < MAX_REPLICAS; replica++) {
        AUTO_FREE char *name = state_file_name(spec, replica);
        erase(supervisor->state_fd, name);
    }
    if (supervisor->checkpoint_fd >= 0 && keeps_checkpoint(spec))
        erase(supervisor->checkpoint_fd, CHECKPOINT_FILE);
}

struct stored_file {
    int directory_fd; /* or a negative errno */
    char name[NAME_MAX], draft[NAME_MAX], aside[NAME_MAX];
};

static struct stored_file readable_file(const struct supervisor *supervisor,
                                        const struct child *child, uint32_t number)
{
    bool checkpoint = number == STORE_CHECKPOINT;
    struct stored_file file = { .directory_fd =
                                    checkpoint ? supervisor->checkpoint_fd : supervisor->state_fd };
    AUTO_FREE char *name =
        checkpoint ? text_format(CHECKPOINT_FILE) : state_file_name(child->spec, number);

    if (checkpoint && !keeps_checkpoint(child->spec))
        file.directory_fd = -EPERM;
    TEXT_COPY(file.name, name);
    TEXT_PRINT(file.draft, DRAFT_PREFIX "%s", name);
    TEXT_PRINT(file.aside, "%s" DAMAGED_SUFFIX, name);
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

int storage_read(const struct supervisor *supervisor, const struct child *child, uint32_t number)
{
    struct stored_file file = readable_file(supervisor, child, number);
    return open_in(file.directory_fd, file.name, READ_FLAGS);
}

int storage_draft(const struct supervisor *supervisor, const struct child *child, uint32_t number)
{
    struct stored_file file = writable_file(supervisor, child, number);
    return open_in(file.directory_fd, file.draft,
                   O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);
}

int storage_commit(const struct supervisor *supervisor, const struct child *child, uint32_t number)
{
    struct stored_file file = writable_file(supervisor, child, number);
    return rename_in(file.directory_fd, file.draft, file.name);
}

int storage_set_aside(const struct supervisor *supervisor, const struct child *child,
                      uint32_t number)
{
    struct stored_file file = writable_file(supervisor, child, number);
    return rename_in(file.directory_fd, file.name, file.aside);
}
