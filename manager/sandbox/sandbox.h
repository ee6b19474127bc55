/* Confines a freshly forked worker, before it has a second thread. */
#pragma once

#include "wattle/worker/worker.h"
#include "workers/hardware/backend.h"

/* 0 if the kernel has no Landlock. */
long sandbox_landlock_version(void);

/* Each returns 0 or an error, after which the worker must not run. */
int sandbox_drop_privileges(const struct privileges *may, const struct options *options,
                            unsigned member, struct error *err);
int sandbox_restrict_files(const struct privileges *may, const struct options *options,
                           struct error *err);
int sandbox_filter_syscalls(const struct privileges *may, const struct options *options,
                            struct error *err);
