/*
 * The run directory:
 *
 *   lock              held by the agent
 *   hardware/         the journal
 *   table/            a file for each section; root only
 *   table/bus/        the event sockets. Workers start here, and so need no path to it.
 *   operator.N/       a lock and a table, for each operator that uses this directory
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "supervisor.h"
#include "wattle/base/log.h"
#include "workers/hardware/journal.h"

#define LOCK_FILE "lock"
#define BUS_DIRECTORY "bus"

enum { MAX_OPERATORS = 16 };

int make_directory(const char *path, mode_t mode, struct error *err)
{
    AUTO_FREE char *partial = text_format("%s", path);

    for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(partial, 0755);
        *slash = '/';
    }
    if (mkdir(path, mode) < 0 && errno != EEXIST)
        return error_system(err, errno, "create %s", path);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? error_system(err, errno, "open %s", path) : fd;
}

/* A directory of our own, with exactly this mode whatever the umask. */
static int make_subdirectory(const char *parent, const char *name, mode_t mode, struct error *err)
{
    AUTO_FREE char *path = text_format("%s/%s", parent, name);
    AUTO_CLOSE int fd = make_directory(path, mode, err);

    if (fd >= 0 && fchmod(fd, mode) < 0)
        return error_system(err, errno, "chmod %s", path);
    return take_fd(&fd);
}

static void remove_files(int directory_fd)
{
    struct dirent **entries = NULL;
    int count = scandirat(directory_fd, ".", &entries, NULL, NULL);

    for (int i = 0; i < count; i++) {
        unlinkat(directory_fd, entries[i]->d_name, 0);
        free(entries[i]);
    }
    free((void *)entries);
}

static int take_lock(const char *directory, const char *name, struct error *err)
{
    AUTO_CLOSE int directory_fd = make_directory(directory, 0755, err);
    if (directory_fd < 0)
        return directory_fd;

    /* The file may be in a directory that everyone can write to, as Katalyst's lock file is. */
    AUTO_CLOSE int fd =
        openat(directory_fd, name, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return take_fd(&fd);
    if (errno == EWOULDBLOCK)
        return error_set(err, EWOULDBLOCK, "an agent holds the lock %s/%s", directory, name);
    return error_system(err, errno, "lock %s/%s", directory, name);
}

/* Takes --locking-file as well, unless that is the run directory's own lock. */
static int take_locking_file(struct supervisor *supervisor, struct error *err)
{
    const char *path = supervisor->options->locking_file;
    struct stat own, named;

    if (!path || (fstat(supervisor->lock_fd, &own) == 0 && stat(path, &named) == 0 &&
                  own.st_dev == named.st_dev && own.st_ino == named.st_ino))
        return 0;

    const char *name = strrchr(path, '/') + 1;
    AUTO_FREE char *directory = text_format("%.*s", (int)MAX(name - path - 1, 1), path);
    supervisor->shared_lock_fd = take_lock(directory, name, err);
    if (supervisor->shared_lock_fd < 0)
        close_if_open(&supervisor->lock_fd);
    return MIN(supervisor->shared_lock_fd, 0);
}

int run_dir_lock(const char *run_dir, struct error *err)
{
    AUTO_CLOSE int lock_fd = take_lock(run_dir, LOCK_FILE, err);
    if (lock_fd < 0)
        return lock_fd;

    AUTO_CLOSE int journal_fd = make_subdirectory(run_dir, JOURNAL_DIRECTORY, 0700, err);
    return journal_fd < 0 ? journal_fd : take_fd(&lock_fd);
}

bool run_dir_in_use(const char *run_dir)
{
    AUTO_FREE char *path = text_format("%s/" LOCK_FILE, run_dir);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

/* Operators do not exclude each other here: that is for the cluster to settle. */
static char *lock_operator_directory(struct supervisor *supervisor, struct error *err)
{
    for (unsigned slot = 0;; slot++) {
        AUTO_FREE char *path = text_format("%s/operator.%u", supervisor->options->run_dir, slot);
        supervisor->lock_fd = take_lock(path, LOCK_FILE, err);
        if (supervisor->lock_fd != -EWOULDBLOCK || slot + 1 == MAX_OPERATORS)
            return text_format("%s", path);
    }
}

int run_dir_open(struct supervisor *supervisor, struct error *err)
{
    const struct options *options = supervisor->options;
    AUTO_FREE char *home = NULL;

    if (supervisor->daemon->tunes_node) {
        home = text_format("%s", options->run_dir);
        supervisor->lock_fd = run_dir_lock(home, err);
    } else {
        home = lock_operator_directory(supervisor, err);
    }
    if (supervisor->lock_fd < 0)
        return supervisor->lock_fd;
    if (take_locking_file(supervisor, err) < 0)
        return -err->code;

    /* The last run's rows must not pass for this run's. */
    supervisor->table_fd = make_subdirectory(home, TABLE_DIRECTORY, 0700, err);
    if (supervisor->table_fd < 0)
        return supervisor->table_fd;
    remove_files(supervisor->table_fd);

    AUTO_CLOSE int bus_fd = make_subdirectory(home, TABLE_DIRECTORY "/" BUS_DIRECTORY, 0755, err);
    if (bus_fd < 0)
        return bus_fd;
    remove_files(bus_fd);
    if (fchdir(bus_fd) < 0)
        return error_system(err, errno, "enter %s/" TABLE_DIRECTORY "/" BUS_DIRECTORY, home);

    if (supervisor->daemon->tunes_node &&
        (supervisor->state_fd = make_directory(options->state_dir, 0700, err)) < 0)
        log_warning("%s; last good settings will not outlive a restart", err->text);
    if (supervisor->daemon->tunes_node && !options->manifests)
        supervisor->checkpoint_fd = make_directory(options->checkpoint_dir, 0700, err);
    return 0;
}
