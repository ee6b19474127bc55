/* The files that workers keep on disk. They get descriptors, and never see the directories. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "open.h"
#include "supervisor.h"

#define DRAFT_PREFIX "."

static char *memory_file(const struct worker_spec *spec, unsigned replica)
{
    return text_format("%s.%u.json", spec->name, replica);
}

static bool keeps_checkpoint(const struct worker_spec *spec)
{
    return spec->may.ask & MAY_ASK(MEMORY_SET_ASIDE);
}

bool storage_has(const struct supervisor *supervisor, const struct worker_spec *spec)
{
    AUTO_FREE char *name = memory_file(spec, 0);
    return supervisor->state_fd >= 0 && faccessat(supervisor->state_fd, name, F_OK, 0) == 0;
}

/* With the draft that a worker leaves if it is killed as it writes. */
static void erase(int directory_fd, const char *name)
{
    AUTO_FREE char *draft = text_format(DRAFT_PREFIX "%s", name);

    unlinkat(directory_fd, name, 0);
    unlinkat(directory_fd, draft, 0);
}

void storage_erase(const struct supervisor *supervisor, const struct worker_spec *spec)
{
    for (unsigned replica = 0; supervisor->state_fd >= 0 && replica < MAX_REPLICAS; replica++) {
        AUTO_FREE char *name = memory_file(spec, replica);
        erase(supervisor->state_fd, name);
    }
    if (supervisor->checkpoint_fd >= 0 && keeps_checkpoint(spec)) {
        erase(supervisor->checkpoint_fd, CHECKPOINT_FILE);
        unlinkat(supervisor->checkpoint_fd, CHECKPOINT_FILE DAMAGED_SUFFIX, 0);
    }
}

int storage_serve(const struct supervisor *supervisor, const struct child *child,
                  const struct broker_request *request)
{
    bool checkpoint = request->number == STORE_CHECKPOINT && keeps_checkpoint(child->spec);
    int directory_fd = checkpoint ? supervisor->checkpoint_fd : supervisor->state_fd;
    unsigned replica = request->item == BROKER_MEMORY ? request->number : child->replica;
    AUTO_FREE char *name =
        checkpoint ? text_format(CHECKPOINT_FILE) : memory_file(child->spec, replica);
    AUTO_FREE char *draft = text_format(DRAFT_PREFIX "%s", name);
    AUTO_FREE char *aside = text_format("%s" DAMAGED_SUFFIX, name);

    if (directory_fd < 0)
        return directory_fd;
    switch (request->item) {
    case BROKER_MEMORY:
        return checked(openat(directory_fd, name, READ_FLAGS));
    case BROKER_MEMORY_DRAFT:
        return checked(openat(directory_fd, draft,
                              O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
    case BROKER_MEMORY_COMMIT:
        return renameat(directory_fd, draft, directory_fd, name) < 0 ? -errno : NO_DESCRIPTOR;
    default:
        return renameat(directory_fd, name, directory_fd, aside) < 0 ? -errno : NO_DESCRIPTOR;
    }
}
