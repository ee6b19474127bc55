/* The command line, parsed. Workers inherit it through fork(). */
#pragma once

#include "wattle/base.h"

enum { MAX_FILE_ARGUMENTS = 32 };

struct options {
    const char *kubeconfig; /* NULL in a cluster's own pod */
    const char *manifests;  /* NULL unless running without a cluster */
    const char *node_name;
    const char *namespace;
    const char *host_root;
    const char *run_dir;
    const char *state_dir;
    const char *metrics_addr;
    const char *workers;
    const char *on_exit;
    const char *agent_image;
    const char *identity; /* of this operator among its replicas */
    const char *originals;
    const char *operator_name;
    const char *timeout;
    const char *log_format;
    const char *log_level;
    const char *files[MAX_FILE_ARGUMENTS + 1]; /* ends in NULL */
    const char *output;
    const char *operand;
    bool allow_msr;
    bool defaults;
    bool leader_election;
};
