/* The id that the kernel makes anew at each boot. */
#pragma once

#include "wattle/base/base.h"

#define BOOT_ID_FILE "proc/sys/kernel/random/boot_id"

/* `root_fd` is the host's root. Returns a descriptor or a negative errno. */
int boot_id_open(int root_fd);

/* Reads and closes a result of boot_id_open(). The id is empty if it cannot be read. */
void boot_id_read(int opened_fd, char out[UID_BYTES]);
