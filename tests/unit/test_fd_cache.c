#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "unit.h"
#include "wattle/base/fd_cache.h"

static struct fd_cache files;
static struct buffer text;

TEST(a_file_is_read_anew_whatever_has_become_of_it)
{
    int root_fd = open(scratch(), O_PATH | O_CLOEXEC);

    put("file", "%9000s", "long");
    ck_assert(fd_cache_read(&files, root_fd, "file", &text) == 0 && text.length == 9000);
    put("file", "rewritten");
    ck_assert(fd_cache_read(&files, root_fd, "file", &text) == 0);
    ck_assert_str_eq(text.data, "rewritten");

    ck_assert_int_eq(unlinkat(root_fd, "file", 0), 0);
    ck_assert_int_eq(fd_cache_read(&files, root_fd, "file", &text), -ENOENT);
    put("file", "replaced");
    ck_assert(fd_cache_read(&files, root_fd, "file", &text) == 0 && files.count == 1);
    ck_assert_str_eq(text.data, "replaced");
}
END_TEST

TEST(only_so_many_stay_open_and_only_while_they_are_read)
{
    enum { FILES = 1100 };
    int root_fd = open(scratch(), O_PATH | O_CLOEXEC);
    char name[16];

    for (unsigned i = 0; i < 2 * FILES; i++) {
        TEXT_PRINT(name, "%u", i % FILES);
        put(name, "%s", name);
        ck_assert(fd_cache_read(&files, root_fd, name, &text) == 0);
        ck_assert_str_eq(text.data, name);
    }
    ck_assert(files.count > 0 && files.count < 1000);

    fd_cache_sweep(&files);
    ck_assert_int_eq(fd_cache_read(&files, root_fd, "7", &text), 0);
    fd_cache_sweep(&files);
    ck_assert_uint_eq(files.count, 1);
    fd_cache_free(&files);
}
END_TEST

TEST(a_low_limit_on_descriptors_fails_no_read)
{
    int root_fd = open(scratch(), O_PATH | O_CLOEXEC);
    char name[16];

    for (unsigned i = 0; i < 300; i++) {
        TEXT_PRINT(name, "%u", i);
        put(name, "%s", name);
    }
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 200, 200 }), 0);
    for (unsigned i = 0; i < 300; i++) {
        TEXT_PRINT(name, "%u", i);
        ck_assert_int_eq(fd_cache_read(&files, root_fd, name, &text), 0);
    }
    ck_assert_uint_gt(files.count, 0);
    fd_cache_free(&files);
}
END_TEST
