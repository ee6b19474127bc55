#include "wattle/model/endpoint.h"

#include <ctype.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

int decode_endpoint_port(json_t *value, void *out, struct decoder *decoder)
{
    struct endpoint *endpoint = out;

    if (decode_u32(value, &endpoint->port, decoder) < 0)
        return -EINVAL;
    return endpoint->port >= 1 && endpoint->port <= UINT16_MAX
               ? 0
               : decode_fail(decoder, "%u is outside 1-65535", endpoint->port);
}

static int decode_short_text(json_t *value, const char **text, struct decoder *decoder)
{
    if (decode_text(value, (void *)text, decoder) < 0)
        return -EINVAL;
    return strlen(*text) < ENDPOINT_TEXT_BYTES
               ? 0
               : decode_fail(decoder, "longer than the limit of %d bytes", ENDPOINT_TEXT_BYTES - 1);
}

int decode_endpoint_path(json_t *value, void *out, struct decoder *decoder)
{
    struct endpoint *endpoint = out;
    const char *path;

    if (decode_short_text(value, &path, decoder) < 0)
        return -EINVAL;
    if (path[strspn(path, ALPHANUMERIC "/-._~%?=&:,;+@[]")] != '\0')
        return decode_fail(decoder, "\"%.60s\" has a character that a URL must spell with %%",
                           path);
    if (strstr(path, "://"))
        return decode_fail(decoder, "expected a path such as /metrics; the address is the pod's");
    memset(endpoint->path, 0, sizeof endpoint->path); /* rows are compared as bytes */
    TEXT_COPY(endpoint->path, path + (*path == '/'));
    return 0;
}

/* People copy a histogram's name from a query, where it ends in _bucket. */
int decode_endpoint_metric(json_t *value, void *out, struct decoder *decoder)
{
    struct endpoint *endpoint = out;
    const char *name;

    if (decode_short_text(value, &name, decoder) < 0)
        return -EINVAL;
    if (!*name || isdigit((unsigned char)*name) || name[strspn(name, ALPHANUMERIC "_:")] != '\0')
        return decode_fail(decoder, "\"%.60s\" is not the name of a metric", name);

    size_t length = strlen(name);
    if (length > strlen("_bucket") && text_ends_with(name, "_bucket"))
        length -= strlen("_bucket");
    TEXT_PRINT(endpoint->metric, "%.*s", (int)length, name);
    return 0;
}
