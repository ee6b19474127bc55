/* The journal of originals, of the boot `this-boot`. */
#include "workers/hardware/journal.h"
#include "wattle/base/boot_id.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fuzz.h"

static char root[] = "/dev/shm/wattle-fuzz.XXXXXX";

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *position)
{
    (void)file, (void)type, (void)position;
    return remove(path);
}

static void remove_root(void)
{
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void put_file(int root_fd, const char *path, const char *data, size_t bytes)
{
    AUTO_CLOSE int fd = openat(root_fd, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    REQUIRE(write_all(fd, data, bytes) == 0);
}

/* One directory is both the host's root and the run directory. */
static int make_root(void)
{
    static const char *const directories[] = { JOURNAL_DIRECTORY, "proc", "proc/sys",
                                               "proc/sys/kernel", "proc/sys/kernel/random" };

    REQUIRE(mkdtemp(root) && atexit(remove_root) == 0);
    int fd = open(root, O_PATH | O_CLOEXEC);
    for (size_t i = 0; i < COUNT_OF(directories); i++)
        REQUIRE(mkdirat(fd, directories[i], 0700) == 0);
    put_file(fd, BOOT_ID_FILE, "this-boot", strlen("this-boot"));
    return fd;
}

static void collect(const struct journal_record *record, void *records)
{
    REQUIRE(record->id.kind < CONTROL_KINDS && !strchr(record->original, '\n'));
    REQUIRE(!strstr(control_path(record->id).text, ".."));
    REQUIRE(*control_value_text(record->id, record->original).text);
    buffer_add(records, record, sizeof *record);
}

/* Whatever was salvaged survives the agent's next write, and so does what that adds. */
static void require_durable(struct journal *journal, const struct host *host,
                            struct buffer *records)
{
    static const struct journal_record next = { { CONTROL_MAX, 1, 0 }, "2400000" };
    AUTO_BUFFER struct buffer reread = { 0 };
    struct journal reopened;
    struct error err;

    collect(&next, records);
    if (journal_intact(journal))
        REQUIRE(journal_append(journal, &next, 1, &err) == 0);
    else
        REQUIRE(journal_rewrite(journal, (void *)records->data, records->length / sizeof next,
                                &err) == 0);

    REQUIRE(journal_open(&reopened, root, host, collect, &reread, &err) == 0);
    REQUIRE(!reopened.damaged && journal_intact(&reopened) && buffer_equal(&reread, records));
    journal_close(&reopened);
}

FUZZ_TARGET(journal)
{
    static struct host host = { .root_fd = -1 };
    AUTO_BUFFER struct buffer records = { 0 };
    struct journal journal;
    struct error err;

    if (host.root_fd < 0)
        host.root_fd = make_root();
    put_file(host.root_fd, JOURNAL_DIRECTORY "/" JOURNAL_FILE, input->data, input->length);
    if (journal_open(&journal, root, &host, collect, &records, &err) < 0)
        require_reason(&err);
    else
        require_durable(&journal, &host, &records);
    journal_close(&journal);
}
