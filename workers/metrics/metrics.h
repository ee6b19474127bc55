/* Shared by the files of the `metrics` worker. Metric names are passed without "wattle_". */
#pragma once

#include "wattle/worker/worker.h"

/* Starts a family: a counter if its name ends in "_total", and otherwise a gauge. */
void add_family(struct buffer *out, const char *name, const char *help);

/* A family of one series without labels. */
void add_single(struct buffer *out, const char *name, const char *help, uint64_t value);

/* A family that is left out unless it gets a sample. */
struct family {
    struct buffer *out;
    const char *name, *help;
    bool introduced;
};

void add_sample(struct family *family, const char *labels, double value);

/* Adds to a list of labels. */
void add_label(struct buffer *out, const char *name, const char *value);

void add_hardware(struct buffer *out, const struct rows *view);
void add_energy(struct buffer *out, const struct rows *view);
void add_pod_energy(struct buffer *out, const struct rows *view);
void add_budgets(struct buffer *out, const struct rows *view);
void add_latency(struct buffer *out, const struct rows *view, bool name_pods);

/* metrics.c */

/* NULL if the daemon is ready. */
const char *why_not_ready(const struct worker *worker);

/* The whole of /metrics. */
void add_all_series(struct buffer *out, const struct worker *worker, bool name_pods);

/* token.c: the credential for the series that name pods. Start with `{ 0 }`. */
struct token {
    struct buffer text; /* empty while the file is missing or empty; no request matches then */
    int64_t stale_at_ms;
    int failure; /* the errno that was last logged */
};

/* Whether a request with this Authorization header, which may be NULL, may see the pods' series. */
bool token_admits(struct token *token, const struct worker *worker, const char *authorization);
