/* `wattle doctor`: what this machine can do, and what would defeat a policy. It changes nothing. */
#pragma once

#include "workers/hardware/backend.h"

struct examination {
    const struct host *host;
    const struct rows *machine;
    json_t *abilities; /* each is {name, available, detail, advice} */
    json_t *obstacles; /* each is {severity, message, advice} */
};

void find_abilities(struct examination *exam);
void find_obstacles(struct examination *exam);

/* Writes the machine's power files as a .tar.gz; to standard output if `path` is "-". */
int capture_write(const char *host_root, const char *path, struct error *err);
