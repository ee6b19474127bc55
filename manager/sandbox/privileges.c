/* Users and capabilities. */
#include <grp.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sandbox.h"

/* Each worker has a uid of its own, in a range that neither Debian nor systemd hands out. */
enum { FIRST_UID = 60800 };

static int keep_capabilities(uint32_t kept, struct error *err)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

    if (syscall(SYS_capget, &header, sets) < 0)
        return error_system(err, errno, "capget");
    kept &= sets[0].permitted;
    memset(sets, 0, sizeof sets);
    sets[0].permitted = sets[0].effective = kept;
    return syscall(SYS_capset, &header, sets) < 0 ? error_system(err, errno, "capset") : 0;
}

int sandbox_drop_privileges(const struct privileges *may, const struct options *options,
                            unsigned member, struct error *err)
{
    uid_t id = FIRST_UID + member;
    uint32_t capabilities = 0;

    BACKENDS_EACH (options, backend)
        capabilities |= backend->access.capabilities;
    if (may->control_hardware)
        return keep_capabilities(capabilities, err);

    if (geteuid() == 0 &&
        (setgroups(0, NULL) < 0 || setresgid(id, id, id) < 0 || setresuid(id, id, id) < 0))
        return error_system(err, errno, "become uid %u, which takes CAP_SETUID and CAP_SETGID", id);
    return keep_capabilities(0, err);
}
