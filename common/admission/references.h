/* Warnings: what may yet come right, because it depends on other objects or on the nodes. */
#pragma once

#include "wattle/admission/admission.h"

/* About the profiles, idle states and frequencies that a policy object mentions. */
void check_references(const struct cluster_view *cluster_view, const struct object *object,
                      json_t *findings);

void check_profile_name(const struct cluster_view *cluster_view, const char *name,
                        const char *field, json_t *findings);
