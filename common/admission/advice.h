/* Warnings: what may yet come right, because it depends on other objects or on the nodes. */
#pragma once

#include "wattle/admission.h"

/* About the profiles, idle states and frequencies that a policy object mentions. */
void advise_on_mentions(const struct world *world, const struct object *object, json_t *findings);

void advise_on_profile_name(const struct world *world, const char *name, const char *field,
                            json_t *findings);
