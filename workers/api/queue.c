#include "queue.h"

#include <stdlib.h>

#include "wattle/base/log.h"
#include "wattle/client/http.h"

enum {
    MAX_UNLISTED_EVENTS = 256,
    UNLISTED_ATTEMPTS = 8,
};

char *request_target(const json_t *request, bool with_name)
{
    struct buffer path = { 0 };

    http_add_path(&path, request_kind(request), json_text(request, "namespace"),
                  with_name ? json_text(request, "name") : "");
    if (json_is_true(json_at(request, "status")))
        buffer_printf(&path, "/status");
    return path.data;
}

json_t *queue_parse(const struct queue *queue, const struct queued *entry)
{
    return json_loadb(queue->texts.data + entry->offset, entry->bytes, JSON_ALLOW_NUL, NULL);
}

static struct queued *append(struct queue *queue, struct queued entry, const char *text)
{
    entry.offset = queue->texts.length;
    buffer_add(&queue->texts, text, entry.bytes);
    return memcpy(buffer_extend(&queue->entries, sizeof entry), &entry, sizeof entry);
}

/* A refused request stays in the queue, as one that is done with, so that it is logged once. */
static void examine(const struct queue *queue, struct queued *entry)
{
    AUTO_JSON json_t *request = queue_parse(queue, entry);

    if (!json_is_object(request) || !queue->may_send(queue->options, request)) {
        log_error("refusing to %s %s", json_text(request, "method"), json_text(request, "name"));
        entry->due_ms = NEVER_MS;
        return;
    }
    AUTO_FREE char *target = request_target(request, true);
    entry->target_hash = text_hash(target);
    entry->is_event = request_kind(request) == KIND_EVENT;
}

/* A copy of the entries, for find(). */
static struct buffer sort_by_hash(const struct queue *queue)
{
    struct buffer sorted = { 0 };

    buffer_reserve(&sorted, queue->entries.length); /* qsort() takes no NULL */
    buffer_add(&sorted, queue->entries.data, queue->entries.length);
    qsort(sorted.data, sorted.length / sizeof(struct queued), sizeof(struct queued), XXH128_cmp);
    return sorted;
}

static const struct queued *find(const struct buffer *sorted, XXH128_hash_t hash)
{
    return bsearch(&hash, sorted->data, sorted->length / sizeof(struct queued),
                   sizeof(struct queued), XXH128_cmp);
}

static bool is_unanswered_event(const struct queued *entry)
{
    return entry->is_event && entry->due_ms != NEVER_MS && entry->attempts < UNLISTED_ATTEMPTS;
}

static void keep_unlisted_events(struct queue *queue, const struct queue *old)
{
    AUTO_BUFFER struct buffer listed = { 0 };
    size_t kept = 0;

    QUEUE_EACH (old, entry) {
        if (!is_unanswered_event(entry))
            continue;
        if (!listed.data) /* a long queue seldom has an Event */
            listed = sort_by_hash(queue);
        if (!find(&listed, entry->hash) && kept++ < MAX_UNLISTED_EVENTS)
            append(queue, *entry, old->texts.data + entry->offset);
    }
}

void queue_take(struct queue *queue, const struct buffer *listing, bool keeps_events)
{
    struct queue old = *queue;
    AUTO_BUFFER struct buffer before = sort_by_hash(&old);

    queue->entries = queue->texts = (struct buffer){ 0 };
    BUFFER_EACH (listing, const struct iovec, text) {
        struct queued fresh = { json_text_hash(text->iov_base, text->iov_len),
                                .bytes = text->iov_len };
        const struct queued *known = find(&before, fresh.hash);
        struct queued *entry = append(queue, known ? *known : fresh, text->iov_base);

        if (!known)
            examine(queue, entry);
    }
    if (keeps_events)
        keep_unlisted_events(queue, &old);
    buffer_free(&old.entries);
    buffer_free(&old.texts);
}

/* A request that was withdrawn and listed anew meanwhile does not inherit a long backoff. */
void queue_record_attempt(struct queue *queue, struct queued sent, int64_t next_due_ms)
{
    QUEUE_EACH (queue, entry) {
        if (!XXH128_isEqual(entry->hash, sent.hash) || entry->attempts != sent.attempts)
            continue;
        entry->attempts++;
        entry->due_ms = next_due_ms;
    }
}

bool queue_has_untried(const struct queue *queue)
{
    QUEUE_EACH (queue, entry)
        if (!entry->due_ms)
            return true;
    return false;
}
