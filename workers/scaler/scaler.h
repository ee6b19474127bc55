/* What the scaler's two signals, in polling.h and latency.h, have in common. */
#pragma once

#include "wattle/table/rows.h"

struct scaler {
    const struct rows *view;
    int broker_fd;
    bool ranges_changed, problems_changed; /* since each was last published */
};

/* A pod's current warning. It becomes an Event, so a pod must not be able to cause many. */
struct warning {
    const char *reason;
    char message[MESSAGE_BYTES]; /* empty for none */
    unsigned changes;
    int64_t frozen_until_ms;
};

/* Does nothing if the last change was too recent, so call it again. */
void warning_set(struct scaler *scaler, struct warning *warning, const char *reason,
                 const char *message, int64_t now_ms);
void warning_report(const struct warning *warning, const struct origin *pod, struct rows *out);
