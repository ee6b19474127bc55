/* A pod that comes, goes, restarts or fails to answer leaves its block without a count. */
#include <stdlib.h>

#include "experiment.h"
#include "wattle/model/pod.h"
#include "wattle/model/pod_selector.h"

struct counted_pod {
    struct origin origin;
    struct endpoint endpoint; /* a copy, since a scrape may outlast the view */
    struct scrape scrape;
    struct histogram first;
    int64_t first_us;
};

static bool is_counted(const struct choice *choice, const struct object *pod)
{
    return pod_has_started(pod->json) && pod_selector_matches(choice->work_pods, pod);
}

static void fail(struct request_counter *counter, const struct counted_pod *pod, const char *cause)
{
    if (!counter->failure.code)
        error_set(&counter->failure, EIO, "%s: %s", origin_text(&pod->origin).text, cause);
}

static void forget_pods(struct request_counter *counter)
{
    for (size_t i = 0; i < counter->count; i++) {
        scrape_close(&counter->scraper, &counter->pods[i]->scrape);
        free(counter->pods[i]);
    }
    free((void *)counter->pods);
    counter->pods = NULL;
    counter->count = 0;
}

void requests_begin(struct request_counter *counter, const struct choice *choice,
                    const struct rows *view, int64_t timeout_ms)
{
    forget_pods(counter);
    counter->pods = xcalloc(MAX_SCRAPED_PODS, sizeof(struct counted_pod *));
    counter->failure.code = 0;
    if (!json_is_object(choice->work_pods)) {
        error_set(&counter->failure, EINVAL,
                  "spec.work has no `pods`, and the workload selects none");
        return;
    }
    OBJECT_EACH (view, KIND_NODE_POD, object) {
        if (!is_counted(choice, object))
            continue;
        if (counter->count == MAX_SCRAPED_PODS) {
            error_set(&counter->failure, E2BIG, "a node has more than the limit of %d such pods",
                      MAX_SCRAPED_PODS);
            return;
        }
        struct counted_pod *pod = counter->pods[counter->count++] = xcalloc(1, sizeof *pod);
        pod->origin = origin_of(object);
        pod->endpoint = choice->spec.work.endpoint;
        scrape_start(&counter->scraper, &pod->scrape, object, &pod->endpoint, timeout_ms);
    }
}

static bool has_reading(struct request_counter *counter, const struct counted_pod *pod)
{
    if (pod->scrape.state != SCRAPE_ENDED)
        fail(counter, pod, "it does not answer in time");
    else if (pod->scrape.failure.code)
        fail(counter, pod, pod->scrape.failure.text);
    return !counter->failure.code;
}

void requests_end(struct request_counter *counter, const struct choice *choice,
                  const struct rows *view, int64_t timeout_ms)
{
    size_t next = 0; /* the pods keep their order, which is by age */

    OBJECT_EACH (view, KIND_NODE_POD, object) {
        if (counter->failure.code || !is_counted(choice, object))
            continue;
        struct counted_pod *pod = next < counter->count ? counter->pods[next] : NULL;
        next++;
        if (!pod || !text_equal(pod->origin.uid, object->uid)) {
            next = SIZE_MAX;
            break;
        }
        if (!has_reading(counter, pod))
            break;
        pod->first = pod->scrape.reading;
        pod->first_us = pod->scrape.read_us;
        scrape_start(&counter->scraper, &pod->scrape, object, &pod->endpoint, timeout_ms);
    }
    if (!counter->failure.code && next != counter->count)
        error_set(&counter->failure, EAGAIN, "pods came or went within the blocks");
}

int requests_collect(struct request_counter *counter, double *per_s, struct histogram *requests,
                     struct error *err)
{
    struct histogram since;

    *per_s = requests->total = requests->bucket_count = 0;
    for (size_t i = 0; i < counter->count && has_reading(counter, counter->pods[i]); i++) {
        const struct counted_pod *pod = counter->pods[i];
        if (!histogram_since(&pod->scrape.reading, &pod->first, &since)) {
            fail(counter, pod, "its counts go backwards or contradict each other");
            break;
        }
        *per_s += 1e6 * since.total / (double)MAX(pod->scrape.read_us - pod->first_us, 1);
        histogram_add(requests, 1, &since);
    }
    forget_pods(counter);
    *err = counter->failure;
    return -err->code;
}
