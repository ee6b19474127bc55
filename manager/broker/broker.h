/* The supervisor's side of the broker. Its items are in wattle/worker/broker.h. */
#pragma once

#include "manager/supervisor/supervisor.h"

/* Answers one request from a worker. */
void broker_serve(struct supervisor *supervisor, struct child *child);

/* Closes the channel of a worker that is gone, and forgets its credentials. */
void broker_forget(struct child *child);

/* The functions below that return an int give a descriptor, NO_DESCRIPTOR or a negative errno. */

/* advisor.c */

/* Replaces an earlier socket at that path, but no other kind of file. */
int advisor_listen_at(const char *path);

/* A directory is opened to be listed, and anything else with O_PATH. */
int advisor_open_plugin_file(const char *directory, const char *path);

/* state_files.c. `number` is as for BROKER_STATE_OPEN. */

int state_files_open(const struct supervisor *supervisor, const struct child *child,
                     uint32_t number);
int state_files_temp(const struct supervisor *supervisor, const struct child *child,
                     uint32_t number);
int state_files_commit(const struct supervisor *supervisor, const struct child *child,
                       uint32_t number);
int state_files_quarantine(const struct supervisor *supervisor, const struct child *child,
                           uint32_t number);
bool state_files_exist(const struct supervisor *supervisor, const struct worker_spec *spec);
void state_files_erase(const struct supervisor *supervisor, const struct worker_spec *spec);
