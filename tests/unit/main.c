#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unit.h"
#include "wattle/json/yaml.h"

enum { TIMEOUT_S = 120 };

static Suite *suite;
static char top[] = "/dev/shm/wattle-unit.XXXXXX";

void unit_register(const char *file, const TTest *test, int cases)
{
    static const char *last_file;
    static TCase *group;

    if (!suite)
        suite = suite_create("wattle");
    if (!last_file || !text_equal(file, last_file)) {
        group = tcase_create(basename(file));
        tcase_set_tags(group, basename(file)); /* for CK_EXCLUDE_TAGS */
        tcase_set_timeout(group, TIMEOUT_S);
        suite_add_tcase(suite, group);
    }
    last_file = file;
    tcase_add_loop_test(group, test, 0, cases);
}

const char *scratch(void)
{
    static char path[64];

    if (!*path) {
        TEXT_PRINT(path, "%s/XXXXXX", top);
        ck_assert_ptr_nonnull(mkdtemp(path));
        ck_assert_int_eq(chmod(path, 0755), 0);
    }
    return path;
}

void put(const char *path, const char *format, ...)
{
    AUTO_FREE char *whole = text_format("%s/%s", scratch(), path);

    for (char *slash = whole; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(whole, 0755);
        *slash = '/';
    }
    FILE *file = check_alloc(fopen(whole, "we"));
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
}

const char *get(const char *path)
{
    static char line[256];
    AUTO_FREE char *whole = text_format("%s/%s", scratch(), path);
    FILE *file = check_alloc(fopen(whole, "re"));

    if (!fgets(line, sizeof line, file))
        line[0] = '\0';
    fclose(file);
    line[strcspn(line, "\n")] = '\0';
    return line;
}

json_t *parse(const char *yaml)
{
    AUTO_JSON json_t *documents = NULL;
    struct error err;

    ck_assert_msg(yaml_parse(yaml, strlen(yaml), &documents, &err) == 0, "%s", err.text);
    return json_incref(json_array_get(documents, 0));
}

uint32_t seeded_random(uint64_t *state, uint32_t below)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 33) % below;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *position)
{
    (void)file, (void)type, (void)position;
    return remove(path);
}

int main(void)
{
    if (!mkdtemp(top) || chmod(top, 0755) < 0)
        return EXIT_FAILURE;

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);

    nftw(top, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
