#include "client.h"

#include <stdio.h>
#include <stdlib.h>

#include "kubectl.h"
#include "manager/cli/command_line.h"
#include "wattle/json/json_list.h"

enum {
    CALL_TIMEOUT_S = 30,
    LONGEST_POLL_MS = 500,
};

static void keep_reply(struct exchange *exchange)
{
    struct client *client = (struct client *)exchange;

    client->reply = json_from_server(buffer_text(&exchange->body), exchange->body.length);
    if (client->discovery >= DISCOVERY_ASK_RESOURCES)
        client->discovery = discovery_next(client->discovery, client->discovery_kind, exchange);
}

int client_open(struct client *client, const struct options *options, struct error *err)
{
    const char *variable = getenv("KUBECONFIG");
    const char *kubeconfig =
        options->kubeconfig || !variable || !*variable ? options->kubeconfig : variable;

    *client = (struct client){ .exchange.finished = keep_reply, .timeout_s = CALL_TIMEOUT_S };
    int socket_fd = kubectl_start_proxy(options, err);
    if (socket_fd >= 0) {
        AUTO_FREE char *path = text_format("/proc/self/fd/%d", socket_fd);
        return http_open_proxy(&client->http, path, err);
    }
    if (socket_fd != -ENOENT || options->context ||
        (!kubeconfig && !getenv("KUBERNETES_SERVICE_HOST")))
        return error_wrap(err, "cannot reach a cluster");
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
        poll(fds, count, (int)MAX(deadline_ms - monotonic_ms(), 0));
    }
    if (!exchange->failure.code)
        return 0;

    int code = exchange->status == HTTP_NOT_FOUND   ? ENOENT
               : exchange->status == HTTP_FORBIDDEN ? EACCES
                                                    : EIO;
    return error_set(err, code, "%s %s: %s", method, path, exchange->failure.text);
}

/* KINDS unless the collection is of one of Wattle's own kinds. */
static enum kind own_kind_of(const char *collection)
{
    AUTO_FREE char *path = text_format("%.*s", (int)strcspn(collection, "?"), collection);

    for (enum kind kind = 0; kind <= KIND_POWER_NODE; kind++)
        if (text_after(path, "/apis/" POWER_API_VERSION "/") &&
            text_equal(strrchr(path, '/') + 1, kinds[kind].plural))
            return kind;
    return KINDS;
}

/* Follows up a list's 404, which `err` describes. Returns -ENOENT only if the CRD is missing. */
static int confirm_missing(struct client *client, enum kind kind, struct error *err)
{
    struct error ignored;

    client->discovery_kind = kind;
    client->discovery = discovery_begin(kind);
    while (client->discovery >= DISCOVERY_ASK_RESOURCES) {
        AUTO_FREE char *path = discovery_path(client->discovery, kind);
        client_call(client, "GET", path, NULL, &ignored);
    }
    if (client->discovery != DISCOVERY_MISSING) {
        err->code = EIO;
        return -EIO;
    }

    AUTO_FREE char *missing = discovery_describe_missing(kind);
    if (!client->noted_missing[kind])
        fprintf(stderr, "wattle: note: %s, so that kind counts as empty\n", missing);
    client->noted_missing[kind] = true;
    return -ENOENT;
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
        int result = client_call(client, "GET", path.data, NULL, err);
        if (result == -ENOENT && own_kind_of(collection) != KINDS)
            return confirm_missing(client, own_kind_of(collection), err);
        if (result < 0)
            return result;
        if (!json_is_array(json_at(client->reply, "items")))
            return error_set(err, EIO, "GET %s: the reply is not a list", path.data);
        if (each(client->reply, context, err) < 0)
            return -err->code;
        token = json_text(client->reply, "metadata.continue");
    } while (*token);
    return 0;
}

static bool has_power_nodes(struct client *client, const char *namespace)
{
    AUTO_BUFFER struct buffer path = { 0 };

    http_add_path(&path, KIND_POWER_NODE, namespace, "");
    http_add_query(&path, "limit", "1");
    return client_call(client, "GET", path.data, NULL, &(struct error){ 0 }) == 0 &&
           json_array_size(json_at(client->reply, "items")) > 0;
}

char *client_find_namespace(struct client *client, const struct options *options)
{
    AUTO_FREE char *own = flag_was_given("namespace") || !client->http.socket_path ||
                                  has_power_nodes(client, options->namespace)
                              ? NULL
                              : kubectl_namespace(options);

    return text_format("%s", own && has_power_nodes(client, own) ? own : options->namespace);
}
