/* Landlock: which files a worker may open. Without it, file modes and seccomp still apply. */
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sandbox.h"
#include "wattle/base/boot_id.h"
#include "wattle/model/calendar.h"
#include "workers/hardware/journal.h"

/* From later versions of the interface than some distributions' headers have. */
#define ACCESS_REFER (UINT64_C(1) << 13)
#define ACCESS_TRUNCATE (UINT64_C(1) << 14)

#define READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define WRITE (READ | LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE)
#define REPLACE (WRITE | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_REMOVE_FILE)
#define CANNOT_ALLOW "add a Landlock rule for %s"

/* A path that is NULL or does not exist needs no rule. */
static int allow(int ruleset_fd, const char *root, const char *path, uint64_t access,
                 struct error *err)
{
    if (!path)
        return 0;

    AUTO_FREE char *whole = text_format("%s/%s", root, path);
    AUTO_CLOSE int fd = open(whole, O_PATH | O_CLOEXEC);
    struct stat file;

    if (fd < 0 || fstat(fd, &file) < 0)
        return error_is_shortage(errno) ? error_system(err, errno, CANNOT_ALLOW, whole) : 0;
    struct landlock_path_beneath_attr rule = {
        .allowed_access = S_ISDIR(file.st_mode) ? access : access & ~LANDLOCK_ACCESS_FS_READ_DIR,
        .parent_fd = fd,
    };
    if (syscall(SYS_landlock_add_rule, ruleset_fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0)
        return error_system(err, errno, CANNOT_ALLOW, whole);
    return 0;
}

/* The rules for the directories that backends write in. */
struct writable_rules {
    int ruleset_fd, result;
    const char *root;
    uint64_t access;
    struct error *err;
};

static void allow_writable(const char *path, void *context)
{
    struct writable_rules *rules = context;

    if (rules->result == 0)
        rules->result = allow(rules->ruleset_fd, rules->root, path, rules->access, rules->err);
}

static int allow_backends(int ruleset_fd, const struct options *options, uint64_t handled,
                          struct error *err)
{
    AUTO_CLOSE int root_fd = open(options->host_root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct writable_rules rules = { ruleset_fd, 0, options->host_root, WRITE & handled, err };

    BACKENDS_EACH (options, backend)
        if (allow(ruleset_fd, options->host_root, backend->access.readable, READ, err) < 0)
            return -err->code;
    backends_each_writable(options, root_fd, allow_writable, &rules);
    return rules.result;
}

long sandbox_landlock_version(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return MAX(version, 0);
}

int sandbox_restrict_files(const struct privileges *may, const struct options *options,
                           struct error *err)
{
    const struct {
        bool wanted;
        const char *root, *path;
        uint64_t access;
    } rules[] = {
        { may->control_hardware, options->host_root, BOOT_ID_FILE, READ },
        { may->control_hardware, "", BOOT_ID_FILE, READ },
        { may->control_hardware, options->run_dir, JOURNAL_DIRECTORY, REPLACE },
        { may->browse[0] != NULL, options->host_root, "", LANDLOCK_ACCESS_FS_READ_DIR },
        { may->time_zones, ZONEINFO_DIRECTORY, "", READ },

        /* The resolver's configuration and modules, and the system's certificates. */
        { may->network, "", "etc", READ },
        { may->network, "", "etc/resolv.conf", READ }, /* often a link into /run */
        { may->network, "", "lib", READ },
        { may->network, "", "usr", READ },
    };

    long version = sandbox_landlock_version();
    if (version == 0)
        return 0;

    uint64_t handled = (ACCESS_REFER - 1) | (version >= 2 ? ACCESS_REFER : 0) |
                       (version >= 3 ? ACCESS_TRUNCATE : 0);
    struct landlock_ruleset_attr attributes = { .handled_access_fs = handled };
    AUTO_CLOSE int fd =
        (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (fd < 0)
        return error_system(err, errno, "create a Landlock ruleset");

    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].wanted &&
            allow(fd, rules[i].root, rules[i].path, rules[i].access & handled, err) < 0)
            return -err->code;
    for (size_t i = 0; i < COUNT_OF(may->browse); i++)
        if (allow(fd, options->host_root, may->browse[i], READ, err) < 0)
            return -err->code;
    if (may->control_hardware && allow_backends(fd, options, handled, err) < 0)
        return -err->code;
    return syscall(SYS_landlock_restrict_self, fd, 0) < 0
               ? error_system(err, errno, "enter Landlock")
               : 0;
}
