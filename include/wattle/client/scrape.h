/*
 * Fetches a metric from pods, which are not trusted. A request goes to the pod's own address, with
 * no proxy, name lookup or redirect. Its size and time are bounded, and it never blocks.
 */
#pragma once

#include <curl/curl.h>

#include "wattle/base/http_status.h"
#include "wattle/client/exposition.h"
#include "wattle/table/rows/feedback.h"

enum { MAX_SCRAPE_BYTES = 4 << 20 };

struct scraper {
    CURLM *multi;
    int epoll_fd;   /* readable when scraper_run() has something to do */
    int64_t due_ms; /* when it has in any case */
    size_t running;
};

/* One pod's endpoint. It starts zeroed, and must not move until it is closed. */
struct scrape {
    enum scrape_state {
        SCRAPE_IDLE,
        SCRAPE_RUNNING,
        SCRAPE_ENDED, /* the members below hold the outcome */
    } state;
    struct error
        failure; /* its code is 0 after a success; its text never holds a changing figure */
    struct histogram reading;
    int64_t read_us; /* about when the pod made the reading */

    /* Private */
    CURL *handle;
    char *url;
    size_t received_bytes;
    struct exposition exposition;
};

int scraper_open(struct scraper *scraper, struct error *err);

/* Moves data, and ends the scrapes that are done or overdue. False if it had nothing to do. */
bool scraper_run(struct scraper *scraper);

/* `endpoint` must last until the scrape ends. Without a good podIP, it ends at once. */
void scrape_start(struct scraper *scraper, struct scrape *scrape, const struct object *pod,
                  const struct endpoint *endpoint, int64_t timeout_ms);
void scrape_close(struct scraper *scraper, struct scrape *scrape);
