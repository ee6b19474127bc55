/* Pods from the kubelet's read-only port, for when there is no API server. */
#include <unistd.h>

#include "api.h"
#include "wattle/base/log.h"
#include "wattle/model/pod.h"
#include "wattle/worker/broker.h"

enum {
    SILENCE_S = 2,
    TIMEOUT_MS = 5000, /* within the time that the supervisor gives a busy worker */
    MAX_KEPT_BYTES = 4 * MAX_DOCUMENT_BYTES,
    SHORTEST_PAUSE_MS = 50,
    UNALERTED_PAUSE_MS = 1000, /* the longest pause without a watch on the pods' cgroups */
};

/* The port's reply, as it arrives. */
struct reply {
    struct json_reader *reader;
    struct error failure;
    json_t *pods; /* what is kept of those that have not finished */
    size_t kept_bytes;
    bool has_pods, has_api_pods;
};

static void keep_pod(json_t *pod, void *context)
{
    struct reply *reply = context;
    json_t *kept = pod_project(pod);
    AUTO_FREE char *text = json_compact(kept ? kept : json_null());

    reply->has_pods = true;
    reply->has_api_pods |=
        !text_has_word("file http", pod_annotation(pod, "kubernetes.io/config.source"));
    reply->kept_bytes += strlen(text);
    json_array_append_new(reply->pods, kept);
}

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct reply *reply = context;

    json_reader_add(reply->reader, data, size * count, &reply->failure);
    if (reply->kept_bytes > MAX_KEPT_BYTES)
        error_set(&reply->failure, EFBIG, "what is kept of the pods is past the limit of 32 MiB");
    return reply->failure.code ? 0 : size * count;
}

/* Blocks for up to TIMEOUT_MS. It runs only while there is no API server to serve. */
static int fetch(uint32_t port, struct reply *reply, struct error *err)
{
    AUTO_FREE char *url = text_format("http://localhost:%u/pods", port);
    CURL *handle = check_alloc(curl_easy_init());

    reply->reader = json_reader_new(resource_read_limit(pod_resource()), keep_pod, reply);
    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_PROXY, "");
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MS);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_S);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, reply);
    CURLcode code = curl_easy_perform(handle);
    curl_easy_cleanup(handle);
    AUTO_JSON json_t *list = json_reader_finish(reply->reader);
    json_reader_free(reply->reader);

    if (code != CURLE_OK)
        return error_set(err, EIO, "%s: %s", url,
                         reply->failure.code ? reply->failure.text : curl_easy_strerror(code));
    return json_object_get(list, "items") || text_equal(json_text(list, "kind"), "PodList")
               ? 0
               : error_set(err, EBADMSG, "%s: the reply is not a list of pods", url);
}

/*
 * Whether the pods that a list leaves out are gone. A kubelet that has just started lists none,
 * and one that has not reached the API since then lists only its static pods, while the others
 * go on running.
 */
static bool is_complete(struct kubelet_port *port, const struct reply *reply)
{
    bool standalone = port->worker->options->manifests != NULL;

    if (reply->has_pods)
        port->empty_since_ms = 0;
    if (standalone ? reply->has_pods : reply->has_api_pods)
        return true;
    if (!port->empty_since_ms)
        port->empty_since_ms = monotonic_ms();
    return standalone && monotonic_ms() - port->empty_since_ms >= KUBELET_RESTART_MS;
}

static void poll_port(struct kubelet_port *port, struct watch *pods)
{
    AUTO_JSON json_t *listed = json_array();
    struct reply reply = { .pods = listed };
    struct error err;
    bool failed = fetch(port->worker->options->kubelet_port, &reply, &err) < 0;

    if (failed && !port->failing)
        log_warning("cannot get the pods from the kubelet, and will keep trying: %s", err.text);
    port->failing = failed;
    if (failed)
        return;

    /* A partial list can add to the known pods, but must not replace them. */
    bool complete = is_complete(port, &reply);
    if (complete || pods->objects)
        watch_absorb(pods, listed, complete);
}

void kubelet_port_open(struct kubelet_port *port, const struct worker *worker)
{
    *port = (struct kubelet_port){ .worker = worker,
                                   .ratelimit = kubelet_ratelimit(worker->options),
                                   .alert_fd = -1 };
}

/* The kubelet makes a pod's cgroup before its containers, and removes it after them. */
static bool cgroups_changed(const struct kubelet_port *port)
{
    char events[4096];
    bool any = false;

    while (port->alert_fd >= 0 && read(port->alert_fd, events, sizeof events) > 0)
        any = true;
    return any;
}

int64_t kubelet_port_run(struct kubelet_port *port, struct watch *pods, bool needed)
{
    const struct options *options = port->worker->options;

    if (!needed || !options->kubelet_port) {
        close_if_open(&port->alert_fd);
        port->changed_ms = 0;
        return NEVER_MS;
    }
    if (!port->changed_ms || cgroups_changed(port))
        port->changed_ms = port->poll_at_ms = monotonic_ms();
    if (monotonic_ms() >= MAX(port->poll_at_ms, ratelimit_next_ms(&port->ratelimit))) {
        if (port->alert_fd < 0)
            port->alert_fd = broker_ask(port->worker->broker_fd, BROKER_POD_CGROUP_WATCH, 0, "");
        ratelimit_take(&port->ratelimit);
        poll_port(port, pods);

        int64_t pause_ms = MAX((monotonic_ms() - port->changed_ms) / 2, SHORTEST_PAUSE_MS);
        if (port->alert_fd < 0 || port->failing || !pods->objects)
            pause_ms = MIN(pause_ms, UNALERTED_PAUSE_MS);
        port->poll_at_ms = monotonic_ms() + MIN(pause_ms, options->kubelet_sync_ms);
    }
    return MAX(port->poll_at_ms, ratelimit_next_ms(&port->ratelimit));
}
