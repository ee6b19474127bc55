/* All that a simulated machine needs: what sysfs does by itself, and ordinary files do not. */
#pragma once

#include "wattle/base/text.h"

/* Empties an ordinary file that is longer than the next write. Returns -1 and errno on failure. */
int simulated_drop_tail(int fd, size_t write_bytes);

/* Whether an ordinary file was removed while open. `*of_kernel` caches that it is not ordinary. */
bool simulated_is_removed(int fd, bool *of_kernel);

/* Brings a frequency limit that was read into the hardware's range. */
void simulated_clamp(char value[VALUE_BYTES], uint32_t min_khz, uint32_t max_khz);
