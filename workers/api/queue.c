#include "queue.h"

#include <stdlib.h>

#include "wattle/base/log.h"
#include "wattle/client/http.h"

enum {
    MAX_UNLISTED_EVENTS = 256,
    UNLISTED_ATTEMPTS = 8,
};

/* An entry of the listing before the new one. */
struct earlier {
    XXH128_hash_t hash; /* first, for XXH128_cmp() */
    size_t place;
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

static struct earlier *index_by_hash(const struct queued *entries, size_t count)
{
    struct earlier *index = xcalloc(count, sizeof *index);

    for (size_t i = 0; i < count; i++)
        index[i] = (struct earlier){ entries[i].hash, i };
    qsort(index, count, sizeof *index, XXH128_cmp);
    return index;
}

static bool is_unanswered_event(const struct queued *entry)
{
    return entry->is_event && entry->due_ms != NEVER_MS && entry->attempts < UNLISTED_ATTEMPTS;
}

void queue_take(struct queue *queue, const struct buffer *listing, bool keeps_events)
{
    struct queue old = *queue;
    const struct queued *before = (const struct queued *)old.entries.data;
    size_t count = old.entries.length / sizeof *before;
    AUTO_FREE struct earlier *index = index_by_hash(before, count);
    AUTO_FREE bool *is_listed = xcalloc(count, sizeof *is_listed);

    queue->entries = queue->texts = (struct buffer){ 0 };
    BUFFER_EACH (listing, const struct iovec, text) {
        struct queued fresh = { json_text_hash(text->iov_base, text->iov_len),
                                .bytes = text->iov_len };
        struct earlier *known = bsearch(&fresh.hash, index, count, sizeof *index, XXH128_cmp);
        struct queued *entry = append(queue, known ? before[known->place] : fresh, text->iov_base);

        if (known)
            is_listed[known->place] = true;
        else
            examine(queue, entry);
    }
    for (size_t i = 0, kept = 0; keeps_events && i < count && kept < MAX_UNLISTED_EVENTS; i++) {
        if (is_listed[i] || !is_unanswered_event(&before[i]))
            continue;
        append(queue, before[i], old.texts.data + before[i].offset);
        kept++;
    }
    queue_free(&old);
}

void queue_record_attempt(struct queue *queue, XXH128_hash_t hash, int64_t next_due_ms)
{
    QUEUE_EACH (queue, entry) {
        if (!XXH128_isEqual(entry->hash, hash))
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

void queue_free(struct queue *queue)
{
    buffer_free(&queue->entries);
    buffer_free(&queue->texts);
}
