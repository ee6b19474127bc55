/*
 * The bearer token of --metrics-token-file. The broker opens the file anew, by path, so it makes no
 * difference whether it was rewritten or a Secret volume swapped a link.
 */
#include <ctype.h>
#include <gnutls/gnutls.h>
#include <strings.h>

#include "metrics.h"
#include "wattle/base/log.h"
#include "wattle/worker/broker.h"

#define SCHEME "Bearer "

enum {
    FRESH_MS = 100, /* so that a flood of requests does not keep the supervisor busy */
    MAX_TOKEN_BYTES = 8192,
};

/* Without the white space around it, as Prometheus reads such a file. */
static int read_token(const struct worker *worker, struct buffer *out)
{
    AUTO_CLOSE int fd = broker_ask(worker->broker_fd, BROKER_METRICS_TOKEN, 0, "");
    AUTO_BUFFER struct buffer file = { 0 };
    int result = fd < 0 ? fd : buffer_read(&file, fd, MAX_TOKEN_BYTES);

    if (result < 0)
        return result;
    const char *start = buffer_text(&file), *end = start + file.length;
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    buffer_add(out, start, (size_t)(end - start));
    return out->length ? 0 : -ENODATA;
}

static void reload(struct token *token, const struct worker *worker)
{
    buffer_clear(&token->text);
    int failure = -read_token(worker, &token->text);

    if (failure && failure != token->failure)
        log_warning("%s: %s; no scrape gets the series that name pods",
                    worker->options->metrics_token_file,
                    failure == ENODATA ? "it is empty" : strerror(failure));
    token->failure = failure;
    token->stale_at_ms = monotonic_ms() + FRESH_MS;
}

bool token_admits(struct token *token, const struct worker *worker, const char *authorization)
{
    if (!worker->options->metrics_token_file)
        return true;
    if (!authorization || strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
        return false;
    if (monotonic_ms() >= token->stale_at_ms)
        reload(token, worker);

    /* The time that this takes does not depend on how much of the token is right. */
    const char *presented = authorization + strlen(SCHEME);
    return token->text.length > 0 && strlen(presented) == token->text.length &&
           gnutls_memcmp(presented, token->text.data, token->text.length) == 0;
}
