#include "wattle/client/scrape.h"

#include <arpa/inet.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/epoll.h>

enum {
    EVENTS_AT_ONCE = 256,
};

static int watch_socket(CURL *handle, curl_socket_t fd, int what, void *context, void *is_watched)
{
    struct scraper *scraper = context;
    struct epoll_event event = {
        .events = (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0),
        .data.fd = fd,
    };
    int operation = what == CURL_POLL_REMOVE ? EPOLL_CTL_DEL
                    : is_watched             ? EPOLL_CTL_MOD
                                             : EPOLL_CTL_ADD;

    (void)handle;
    if (epoll_ctl(scraper->epoll_fd, operation, fd, &event) == 0 && operation == EPOLL_CTL_ADD)
        curl_multi_assign(scraper->multi, fd, scraper);
    return 0; /* a socket that cannot be watched times out */
}

static int set_timer(CURLM *multi, long timeout_ms, void *context)
{
    struct scraper *scraper = context;

    (void)multi;
    scraper->due_ms = timeout_ms < 0 ? NEVER_MS : monotonic_ms() + timeout_ms;
    return 0;
}

int scraper_open(struct scraper *scraper, struct error *err)
{
    *scraper = (struct scraper){ .epoll_fd = epoll_create1(EPOLL_CLOEXEC), .due_ms = NEVER_MS };
    if (scraper->epoll_fd < 0)
        return error_system(err, errno, "epoll_create1");
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return error_set(err, EIO, "libcurl cannot start");

    /* libcurl frees a buffer for each transfer. Returned, its pages would fault in every period. */
    mallopt(M_TRIM_THRESHOLD, 2 * MAX_SCRAPED_PODS * CURL_MAX_WRITE_SIZE);
    scraper->multi = check_alloc(curl_multi_init());
    curl_multi_setopt(scraper->multi, CURLMOPT_MAXCONNECTS, (long)MAX_SCRAPED_PODS);
    curl_multi_setopt(scraper->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(scraper->multi, CURLMOPT_SOCKETDATA, scraper);
    curl_multi_setopt(scraper->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(scraper->multi, CURLMOPT_TIMERDATA, scraper);
    return 0;
}

/* Headers count too, since libcurl keeps them. */
static size_t count_bytes(const char *data, size_t size, size_t count, void *context)
{
    struct scrape *scrape = context;

    (void)data;
    scrape->received_bytes += size * count;
    if (scrape->received_bytes <= MAX_SCRAPE_BYTES)
        return size * count;
    error_set(&scrape->failure, EFBIG, "its answer is larger than the limit of 4 MiB");
    return 0;
}

static int check_status(struct scrape *scrape)
{
    long status = 0;

    curl_easy_getinfo(scrape->handle, CURLINFO_RESPONSE_CODE, &status);
    return status == HTTP_OK
               ? 0
               : error_set(&scrape->failure, EREMOTEIO, "it answers with HTTP status %ld", status);
}

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct scrape *scrape = context;
    size_t bytes = count_bytes(data, size, count, scrape);

    return bytes && check_status(scrape) == 0 &&
                   exposition_add(&scrape->exposition, data, bytes, &scrape->failure) == 0
               ? bytes
               : 0;
}

static CURL *new_handle(struct scrape *scrape)
{
    CURL *handle = check_alloc(curl_easy_init());

    curl_easy_setopt(handle, CURLOPT_PROXY, ""); /* whatever the environment says */
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "wattle/" WATTLE_VERSION);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, count_bytes);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, scrape);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, scrape);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, scrape);
    return handle;
}

/* A link-local address could be a cloud's metadata service, and no pod has one. */
static bool is_plausible_ipv4(const uint8_t *bytes)
{
    return bytes[0] != 0 && bytes[0] < 224 && !(bytes[0] == 169 && bytes[1] == 254);
}

/* The URL of a pod's endpoint, newly allocated; or NULL. */
static char *url_of(const char *address, const struct endpoint *endpoint)
{
    uint8_t ipv4[sizeof(struct in_addr)];
    struct in6_addr ipv6;

    if (inet_pton(AF_INET, address, ipv4) == 1 && is_plausible_ipv4(ipv4))
        return text_format("http://%s:%u/%s", address, endpoint->port, endpoint->path);
    if (inet_pton(AF_INET6, address, &ipv6) == 1 && !IN6_IS_ADDR_UNSPECIFIED(&ipv6) &&
        !IN6_IS_ADDR_LINKLOCAL(&ipv6) && !IN6_IS_ADDR_MULTICAST(&ipv6) &&
        !IN6_IS_ADDR_V4MAPPED(&ipv6))
        return text_format("http://[%s]:%u/%s", address, endpoint->port, endpoint->path);
    return NULL;
}

void scrape_start(struct scraper *scraper, struct scrape *scrape, const struct object *pod,
                  const struct endpoint *endpoint, int64_t timeout_ms)
{
    const char *address = json_text(pod->status, "podIP");
    char *url = url_of(address, endpoint);

    scrape->failure.code = 0;
    scrape->read_us = monotonic_us();
    if (!url) {
        error_set(&scrape->failure, EDESTADDRREQ, "%s",
                  *address ? "its podIP is no address that a pod can have" : "it has no podIP");
        scrape->state = SCRAPE_ENDED;
        return;
    }

    if (!scrape->handle)
        scrape->handle = new_handle(scrape);
    if (!scrape->url || !text_equal(url, scrape->url))
        curl_easy_setopt(scrape->handle, CURLOPT_URL, url);
    free(scrape->url);
    scrape->url = url;
    curl_easy_setopt(scrape->handle, CURLOPT_TIMEOUT_MS, (long)timeout_ms);

    exposition_begin(&scrape->exposition, endpoint->metric);
    scrape->received_bytes = 0;
    scrape->state = SCRAPE_RUNNING;
    scraper->running++;
    curl_multi_add_handle(scraper->multi, scrape->handle);
}

static void stop(struct scraper *scraper, struct scrape *scrape)
{
    curl_multi_remove_handle(scraper->multi, scrape->handle);
    scraper->running--;
    scrape->state = SCRAPE_ENDED;
}

static void end(struct scraper *scraper, struct scrape *scrape, CURLcode code)
{
    if (!scrape->failure.code && code != CURLE_OK)
        error_set(&scrape->failure, EIO, "%s",
                  code == CURLE_OPERATION_TIMEDOUT ? "it does not answer in time"
                  : code == CURLE_COULDNT_CONNECT  ? "the agent cannot connect to it"
                                                   : curl_easy_strerror(code));
    if (!scrape->failure.code && check_status(scrape) == 0)
        exposition_finish(&scrape->exposition, &scrape->reading, &scrape->failure);
    scrape->read_us += (monotonic_us() - scrape->read_us) / 2;
    stop(scraper, scrape);
}

bool scraper_run(struct scraper *scraper)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int ready = scraper->running ? epoll_wait(scraper->epoll_fd, events, EVENTS_AT_ONCE, 0) : 0;
    int count;

    for (int i = 0; i < ready; i++)
        curl_multi_socket_action(scraper->multi, events[i].data.fd,
                                 (events[i].events & EPOLLOUT ? CURL_CSELECT_OUT : 0) |
                                     (events[i].events & ~EPOLLOUT ? CURL_CSELECT_IN : 0),
                                 &count);

    /* libcurl's clock is finer than ours, so it may not find its timer due yet. */
    bool is_due = monotonic_ms() >= scraper->due_ms;
    if (is_due) {
        scraper->due_ms = monotonic_ms() + 1;
        curl_multi_socket_action(scraper->multi, CURL_SOCKET_TIMEOUT, 0, &count);
    }
    for (const CURLMsg *message; (message = curl_multi_info_read(scraper->multi, &count));) {
        struct scrape *scrape;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &scrape);
        end(scraper, scrape, message->data.result);
    }
    if (scraper->running == 0)
        scraper->due_ms = NEVER_MS;
    return ready > 0 || is_due;
}

void scrape_close(struct scraper *scraper, struct scrape *scrape)
{
    if (scrape->state == SCRAPE_RUNNING)
        stop(scraper, scrape);
    curl_easy_cleanup(scrape->handle);
    free(scrape->url);
    exposition_free(&scrape->exposition);
    *scrape = (struct scrape){ 0 };
}
