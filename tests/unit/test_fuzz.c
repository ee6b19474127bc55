/* Replays the fuzz targets' seeds, which include every input that once made one fail. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>

#include "fuzz.h"
#include "unit.h"

static void replay(const struct fuzz_target *target, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER struct buffer seed = { 0 };

    ck_assert_int_eq(buffer_read(&seed, fd, MAX_DOCUMENT_BYTES), 0);
    _mark_point(path, 0); /* which Check names if the target aborts */
    fuzz_run(target, seed.data, seed.length);
}

TEST(every_target_passes_its_seeds)
{
    size_t replayed = 0;
    glob_t seeds;

    for (const struct fuzz_target *target = fuzz_targets; target; target = target->next) {
        AUTO_FREE char *pattern = text_format(FUZZ_SEEDS "/%s/*", target->name);
        ck_assert_msg(glob(pattern, 0, NULL, &seeds) == 0, "%s has no seeds", target->name);
        for (size_t i = 0; i < seeds.gl_pathc; i++)
            replay(target, seeds.gl_pathv[i]);
        replayed += seeds.gl_pathc;
        globfree(&seeds);
    }

    ck_assert_int_eq(glob(FUZZ_SEEDS "/*/*", 0, NULL, &seeds), 0);
    ck_assert_uint_eq(replayed, seeds.gl_pathc);
    globfree(&seeds);
}
END_TEST
