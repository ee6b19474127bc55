/* The agent's plugin in the container runtime, from `nri`. */
#pragma once

#include "wattle/base/base.h"

struct nri_row {
    uint32_t synchronizations; /* how often the runtime has connected and listed its containers */
    bool unreachable;          /* for longer than a restart of the runtime takes */
};

enum { MAX_ANSWERED = 1024 };

/* One of the latest containers whose creation was answered in time, with everything in place. */
struct answered_row {
    uint64_t id_hash, cpus_hash; /* text_hash() of the runtime's id, and of the list of its CPUs */
};
