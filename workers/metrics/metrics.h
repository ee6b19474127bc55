/* What the parts of the `metrics` worker share. Names are given without their prefix. */
#pragma once

#include "wattle/rows.h"

/* It is a counter if its name ends in "_total", and else a gauge. */
void add_family(struct buffer *out, const char *name, const char *help);

/* A family of one series without labels. */
void add_single(struct buffer *out, const char *name, const char *help, uint64_t value);

/* Adds to a list of labels. */
void add_label(struct buffer *out, const char *name, const char *value);

void add_hardware(struct buffer *out, const struct rows *view);
void add_energy(struct buffer *out, const struct rows *view);
