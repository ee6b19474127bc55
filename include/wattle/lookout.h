/*
 * The cheap half of the read-back. Almost always nothing has changed, and opening each control
 * costs several times as much as reading it, so the files are kept open.
 */
#pragma once

#include "wattle/tuner.h"

struct lookout {
    struct post {
        struct control_id id;
        int fd; /* negative if it is read by name */
    } * posts;  /* one for each of the tuner's controls, as of the last look */
    size_t count;
};

/* True only if tuner_apply() with `read_back` would find nothing to do. */
bool lookout_all_quiet(struct lookout *lookout, const struct tuner *tuner);
void lookout_close(struct lookout *lookout);
