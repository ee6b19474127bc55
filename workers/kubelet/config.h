/* The kubelet's settings, which may be spread over a file, drop-ins and flags. */
#pragma once

#include "wattle/worker/worker.h"

/* config.c. `settings` is a KubeletConfiguration, which starts as an empty object. */

/* As the kubelet merges a drop-in. An empty file changes nothing. */
int kubelet_config_merge_file(json_t *settings, int fd, struct error *err);

/* Takes the flags that matter here from any text that holds them, such as a shell's variables. */
int kubelet_config_merge_flags(json_t *settings, int fd, struct error *err);

/* What is left out has the kubelet's default. */
int kubelet_config_decode(json_t *settings, struct kubelet_config_row *out, struct error *err);

/*
 * config_files.c. Brings the kubelet_config row and the problem rows in `out` up to date. If a file
 * is invalid, the last good settings stay in force.
 */
void kubelet_config_update(const struct worker *worker, bool has_static_cpus, struct rows *out);
