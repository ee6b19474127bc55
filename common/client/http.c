#include "wattle/client/http.h"

#include <stdlib.h>

#include "wattle/base/log.h"

enum {
    CONNECT_TIMEOUT_S = 10,
    MAX_BODY_BYTES = 8 * MAX_DOCUMENT_BYTES,
    RECEIVE_BUFFER_BYTES = 16384,
    LONGEST_RETRY_AFTER_S = 300,

    /*
     * A firewall or proxy can drop a connection silently, and an idle watch is silent too. So after
     * QUIET_MS without data, a probe is sent over the same connection.
     */
    QUIET_MS = 30000,
    PROBE_TIMEOUT_S = 10,
};

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;

    exchange->heard_ms = exchange->http->heard_ms = monotonic_ms();
    curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &exchange->status);
    buffer_add(&exchange->body, data, size * count);
    if (exchange->streamed && exchange->status == HTTP_OK && !exchange->streamed(exchange))
        return 0;
    if (exchange->body.length > MAX_BODY_BYTES) {
        error_set(&exchange->failure, EFBIG, "the reply is larger than the limit of 64 MiB");
        return 0;
    }
    return size * count;
}

static void set_blob(CURL *handle, CURLoption option, const struct buffer *value)
{
    struct curl_blob blob = { value->data, value->length, CURL_BLOB_COPY };
    if (blob.len > 0)
        curl_easy_setopt(handle, option, &blob);
}

static void add_header(struct exchange *exchange, const char *name, const char *value)
{
    /* Only the first line: a token's file ends in a newline. */
    AUTO_FREE char *line = text_format("%s: %.*s", name, (int)strcspn(value, "\r\n"), value);
    exchange->headers = check_alloc(curl_slist_append(exchange->headers, line));
}

static void set_credentials(struct exchange *exchange, const struct credentials *credentials)
{
    const struct buffer *token = &credentials->secrets[SECRET_TOKEN].value;
    CURL *handle = exchange->handle;

    if (token->length > 0) {
        AUTO_FREE char *bearer =
            text_format("Bearer %s", token->data + strspn(token->data, " \r\n"));
        add_header(exchange, "Authorization", bearer);
    }
    if (credentials->secrets[SECRET_AUTHORITY].value.length > 0) { /* trust no other CA */
        curl_easy_setopt(handle, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
    set_blob(handle, CURLOPT_CAINFO_BLOB, &credentials->secrets[SECRET_AUTHORITY].value);
    set_blob(handle, CURLOPT_SSLCERT_BLOB, &credentials->secrets[SECRET_CERTIFICATE].value);
    set_blob(handle, CURLOPT_SSLKEY_BLOB, &credentials->secrets[SECRET_KEY].value);
    curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, credentials->insecure ? 0L : 1L);
    curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, credentials->insecure ? 0L : 2L);
    if (credentials->proxy_url)
        curl_easy_setopt(handle, CURLOPT_PROXY, credentials->proxy_url);
}

/* A JSON Patch is an array, and a merge patch an object. */
static const char *content_type(const struct http_request *request)
{
    if (!text_equal(request->method, "PATCH"))
        return "application/json";
    return *request->body == '[' ? "application/json-patch+json" : "application/merge-patch+json";
}

void http_start(struct http *http, struct exchange *exchange, const struct http_request *request)
{
    AUTO_FREE char *url = text_format("%s%s", http->base_url, request->path);
    CURL *handle = check_alloc(curl_easy_init());

    *exchange = (struct exchange){
        .finished = exchange->finished,
        .streamed = exchange->streamed,
        .heard_ms = monotonic_ms(),
        .handle = handle,
        .http = http,
        .next = http->active,
    };
    if (!http->active)
        http->heard_ms = exchange->heard_ms;
    http->active = exchange;

    if (exchange != &http->probe) /* a new certificate would open a new connection */
        credentials_refresh(&http->credentials);
    set_credentials(exchange, &http->credentials);
    add_header(exchange, "Accept", request->accept ? request->accept : "application/json");
    if (request->body) {
        add_header(exchange, "Content-Type", content_type(request));
        curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, request->body);
    }
    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_UNIX_SOCKET_PATH, http->socket_path);
    curl_easy_setopt(handle, CURLOPT_CONNECT_TO, http->connect_to);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "wattle/" WATTLE_VERSION);
    curl_easy_setopt(handle, CURLOPT_PIPEWAIT, 1L);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT, request->timeout_s);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, exchange->detail);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, exchange);
    curl_multi_add_handle(http->multi, handle);
}

static void detach(struct exchange *exchange)
{
    struct exchange **link = &exchange->http->active;

    while (*link != exchange)
        link = &(*link)->next;
    *link = exchange->next;
    curl_multi_remove_handle(exchange->http->multi, exchange->handle);
    curl_easy_cleanup(exchange->handle);
    curl_slist_free_all(exchange->headers);
    exchange->handle = NULL;
    exchange->headers = NULL;
}

long http_status(const struct exchange *exchange)
{
    long status = 0;
    if (exchange->handle)
        curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

void http_cancel(struct exchange *exchange)
{
    if (exchange->handle)
        detach(exchange);
    buffer_free(&exchange->body);
}

static void describe_failure(struct exchange *exchange, CURLcode code)
{
    if (exchange->failure.code)
        return;
    if (exchange->status >= 300) {
        AUTO_JSON json_t *status = json_loads(buffer_text(&exchange->body), 0, NULL);
        error_set(&exchange->failure, EREMOTEIO, "HTTP %ld: %.400s", exchange->status,
                  status ? json_text(status, "message") : buffer_text(&exchange->body));
    } else if (code != CURLE_OK) {
        error_set(&exchange->failure, code == CURLE_OPERATION_TIMEDOUT ? ETIMEDOUT : EIO, "%s",
                  *exchange->detail ? exchange->detail : curl_easy_strerror(code));
    }
}

static void finish(struct exchange *exchange, CURLcode code)
{
    curl_off_t retry_after_s = 0;

    curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &exchange->status);
    curl_easy_getinfo(exchange->handle, CURLINFO_RETRY_AFTER, &retry_after_s);
    exchange->retry_after_ms = 1000 * CLAMP(retry_after_s, 0, LONGEST_RETRY_AFTER_S);
    describe_failure(exchange, code);
    detach(exchange);
    exchange->finished(exchange);
    buffer_free(&exchange->body);
}

static void probe_finished(struct exchange *probe)
{
    /* Any answer will do, even a refusal. */
    probe->http->dead = probe->status == 0 && probe->failure.code == ETIMEDOUT;
    probe->http->heard_ms = monotonic_ms();
}

/* libcurl would go on using a dead connection for as long as its multi handle lives. */
static void reconnect(struct http *http)
{
    log_warning("the connection to the API server has gone silent; making a new one");
    http->dead = false;
    while (http->active) {
        error_set(&http->active->failure, ETIMEDOUT, "the connection went silent");
        finish(http->active, CURLE_OPERATION_TIMEDOUT);
    }
    curl_multi_cleanup(http->multi);
    http->multi = check_alloc(curl_multi_init());
}

void http_run(struct http *http)
{
    int count;

    if (http->active && !http->probe.handle && monotonic_ms() - http->heard_ms >= QUIET_MS)
        http_start(http, &http->probe,
                   &(struct http_request){
                       .method = "GET", .path = "/livez/ping", .timeout_s = PROBE_TIMEOUT_S });

    curl_multi_perform(http->multi, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(http->multi, &count));) {
        struct exchange *exchange;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &exchange);
        finish(exchange, message->data.result);
    }
    if (http->dead)
        reconnect(http);
}

size_t http_poll_fds(struct http *http, struct pollfd *fds, size_t room, int64_t *deadline_ms)
{
    fd_set readable, writable, failed;
    int highest_fd = -1;
    long timeout_ms = -1;
    size_t count = 0;

    FD_ZERO(&readable);
    FD_ZERO(&writable);
    FD_ZERO(&failed);
    curl_multi_fdset(http->multi, &readable, &writable, &failed, &highest_fd);
    for (int fd = 0; fd <= highest_fd && count < room; fd++) {
        int events =
            (FD_ISSET(fd, &readable) ? POLLIN : 0) | (FD_ISSET(fd, &writable) ? POLLOUT : 0);
        if (events)
            fds[count++] = (struct pollfd){ fd, (short)events, 0 };
    }

    if (http->active && !http->probe.handle)
        *deadline_ms = MIN(*deadline_ms, http->heard_ms + QUIET_MS);
    curl_multi_timeout(http->multi, &timeout_ms);
    if (timeout_ms >= 0)
        *deadline_ms = MIN(*deadline_ms, monotonic_ms() + timeout_ms);
    return count;
}

/* With tls-server-name, the URL carries that name and libcurl is told where it really is. */
static int set_base_url(struct http *http, CURLU *url, struct error *err)
{
    const struct credentials *credentials = &http->credentials;
    char *host = NULL, *whole = NULL;

    if (curl_url_set(url, CURLUPART_URL, credentials->server, CURLU_DEFAULT_SCHEME) != CURLUE_OK ||
        curl_url_get(url, CURLUPART_HOST, &host, 0) != CURLUE_OK)
        return error_set(err, EINVAL, "the API server's address is not a URL: %s",
                         credentials->server);
    if (credentials->tls_server_name) {
        AUTO_FREE char *rule = text_format("::%s:", host);
        http->connect_to = check_alloc(curl_slist_append(NULL, rule));
        curl_url_set(url, CURLUPART_HOST, credentials->tls_server_name, 0);
    }
    curl_url_get(url, CURLUPART_URL, &whole, 0);
    http->base_url =
        text_format("%.*s", (int)strlen(check_alloc(whole)) - text_ends_with(whole, "/"), whole);
    curl_free(whole);
    curl_free(host);
    return 0;
}

static int start_library(struct http *http, struct error *err)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return error_set(err, EIO, "libcurl cannot start");
    http->multi = check_alloc(curl_multi_init());

    CURLU *url = check_alloc(curl_url());
    int result = set_base_url(http, url, err);
    curl_url_cleanup(url);
    return result;
}

int http_open(struct http *http, const char *kubeconfig, int broker_fd, struct error *err)
{
    *http = (struct http){ .probe.finished = probe_finished };
    return credentials_load(&http->credentials, kubeconfig, broker_fd, err) < 0
               ? -err->code
               : start_library(http, err);
}

int http_open_proxy(struct http *http, const char *socket_path, struct error *err)
{
    *http = (struct http){ .probe.finished = probe_finished };
    http->socket_path = text_format("%s", socket_path);
    http->credentials.server = text_format("http://localhost");
    http->credentials.proxy_url = text_format("%s", ""); /* whatever the environment says */
    return start_library(http, err);
}

static void add_escaped(struct buffer *path, const char *prefix, const char *text)
{
    char *escaped = check_alloc(curl_easy_escape(NULL, text, 0));
    buffer_printf(path, "%s%s", prefix, escaped);
    curl_free(escaped);
}

void http_add_path(struct buffer *path, enum kind kind, const char *namespace, const char *name)
{
    const char *version = kinds[kind].api_version;

    buffer_printf(path, "/%s/%s", strchr(version, '/') ? "apis" : "api", version);
    if (kinds[kind].namespaced && *namespace)
        add_escaped(path, "/namespaces/", namespace);
    buffer_printf(path, "/%s", kinds[kind].plural);
    if (*name)
        add_escaped(path, "/", name);
}

void http_add_query(struct buffer *path, const char *key, const char *value)
{
    if (!*value)
        return;
    buffer_printf(path, "%c%s", strchr(buffer_text(path), '?') ? '&' : '?', key);
    add_escaped(path, "=", value);
}
