#include "client.h"

enum {
    CALL_TIMEOUT_S = 30,
    LONGEST_POLL_MS = 500,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
};

static void keep_reply(struct exchange *exchange)
{
    ((struct client *)exchange)->reply =
        json_from_server(buffer_text(&exchange->body), exchange->body.length);
}

int client_open(struct client *client, const char *kubeconfig, struct error *err)
{
    *client = (struct client){ .exchange.finished = keep_reply, .timeout_s = CALL_TIMEOUT_S };
    return http_open(&client->http, kubeconfig, NO_BROKER, err);
}

int client_call(struct client *client, const char *method, const char *path, const char *body,
                struct error *err)
{
    struct exchange *exchange = &client->exchange;

    json_decref(client->reply);
    http_start(&client->http, exchange,
               &(struct http_request){ method, path, body, NULL, client->timeout_s });
    for (http_run(&client->http); exchange->handle; http_run(&client->http)) {
        struct pollfd fds[8];
        int64_t deadline_ms = monotonic_ms() + LONGEST_POLL_MS;
        size_t count = http_poll_fds(&client->http, fds, COUNT_OF(fds), &deadline_ms);
        poll(fds, count, (int)GREATER(deadline_ms - monotonic_ms(), 0));
    }
    if (!exchange->failure.code)
        return 0;

    int code = exchange->status == HTTP_NOT_FOUND   ? ENOENT
               : exchange->status == HTTP_FORBIDDEN ? EACCES
                                                    : EIO;
    return error_set(err, code, "%s %s: %s", method, path, exchange->failure.text);
}

int client_list(struct client *client, const char *collection, client_page_fn *each, void *context,
                struct error *err)
{
    const char *token = "";

    do {
        AUTO_BUFFER struct buffer path = { 0 };
        buffer_printf(&path, "%s", collection);
        http_add_query(&path, "limit", "100");
        http_add_query(&path, "continue", token);
        if (client_call(client, "GET", path.data, NULL, err) < 0)
            return -err->code;
        if (!json_is_array(json_at(client->reply, "items")))
            return error_set(err, EIO, "GET %s: the reply is not a list", path.data);
        if (each(client->reply, context, err) < 0)
            return -err->code;
        token = json_text(client->reply, "metadata.continue");
    } while (*token);
    return 0;
}
