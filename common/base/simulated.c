/* The kernel's own files are recognised by having content but no blocks. */
#include "wattle/base/simulated.h"

#include <sys/stat.h>
#include <unistd.h>

int simulated_drop_tail(int fd, size_t write_bytes)
{
    struct stat file;

    if (fstat(fd, &file) < 0)
        return -1;
    return file.st_blocks > 0 && (size_t)file.st_size > write_bytes ? ftruncate(fd, 0) : 0;
}

bool simulated_is_removed(int fd, bool *of_kernel)
{
    struct stat file;
    char first;

    if (*of_kernel || fstat(fd, &file) < 0)
        return false;
    *of_kernel = file.st_blocks == 0 && pread(fd, &first, 1, 0) == 1;
    return file.st_nlink == 0;
}

void simulated_clamp(char value[VALUE_BYTES], uint32_t min_khz, uint32_t max_khz)
{
    uint32_t khz;

    if (text_to_u32(value, &khz) && (khz < min_khz || khz > max_khz))
        text_print(value, VALUE_BYTES, "%u", CLAMP(khz, min_khz, max_khz));
}
