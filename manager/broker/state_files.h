/*
 * The broker's items for the files that a worker keeps. `number` is a replica of that worker, or
 * STORE_CHECKPOINT. A worker may read the files of all its replicas, and change only its own.
 */
#pragma once

#include "manager/supervisor/supervisor.h"

int storage_read(const struct supervisor *supervisor, const struct child *child, uint32_t number);
int storage_draft(const struct supervisor *supervisor, const struct child *child, uint32_t number);
int storage_commit(const struct supervisor *supervisor, const struct child *child, uint32_t number);
int storage_set_aside(const struct supervisor *supervisor, const struct child *child,
                      uint32_t number);
