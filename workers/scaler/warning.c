#include "scaler.h"

enum {
    FIRST_PAUSE_MS = 1000,
    LAST_PAUSE_MS = 300000,
};

void warning_set(struct scaler *scaler, struct warning *warning, const char *reason,
                 const char *message, int64_t now_ms)
{
    if (now_ms < warning->frozen_until_ms || text_equal(message, warning->message))
        return;
    warning->reason = reason;
    TEXT_COPY(warning->message, message);
    warning->frozen_until_ms =
        now_ms + backoff_ms(warning->changes++, FIRST_PAUSE_MS, LAST_PAUSE_MS);
    scaler->problems_changed = true;
}

void warning_report(const struct warning *warning, const struct origin *pod, struct rows *out)
{
    if (!*warning->message)
        return;
    struct problem_row *problem = problem_add(out, pod, SEVERITY_WARNING, "%s", warning->message);
    TEXT_COPY(problem->reason, warning->reason);
}
