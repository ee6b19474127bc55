/* Warnings about references to other objects and to hardware, which may become valid later. */
#pragma once

#include "wattle/admission/admission.h"

/* Checks the profiles, idle states and frequencies that a policy object refers to. */
void check_references(const struct cluster_view *cluster_view, const struct object *object,
                      json_t *findings);

void check_profile_name(const struct cluster_view *cluster_view, const char *name,
                        const char *field, json_t *findings);
