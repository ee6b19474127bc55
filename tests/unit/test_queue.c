/* What the queue of requests remembers from one listing to the next. */
#include "unit.h"
#include "workers/api/queue.h"

static bool may_send(const struct options *options, const json_t *request)
{
    (void)options;
    return !text_equal(json_text(request, "name"), "forbidden");
}

static struct queue queue = { .may_send = may_send };

static void take(const struct buffer *bytes, bool keeps_events)
{
    AUTO_BUFFER struct buffer texts = { 0 };

    rows_find_texts(bytes, ROW_request, &texts);
    queue_take(&queue, &texts, keeps_events);
}

/* Lists a request to create an object of this kind for each letter of `names`. */
static void list(enum kind kind, const char *names, bool keeps_events)
{
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_BUFFER struct buffer bytes = { 0 };

    for (; *names; names++)
        request_create(&rows, kind, request_new_object(kind, "power", (char[]){ *names, '\0' }));
    rows_encode(&rows, ROWS(request), &bytes);
    take(&bytes, keeps_events);
}

static void attempt(size_t place, int64_t next_due_ms)
{
    queue_record_attempt(&queue, ((struct queued *)queue.entries.data)[place], next_due_ms);
}

/* Each request's name and attempts, as in "a0 b2". */
static void assert_queue(const char *expected)
{
    AUTO_BUFFER struct buffer seen = { 0 };

    QUEUE_EACH (&queue, entry) {
        AUTO_JSON json_t *request = queue_parse(&queue, entry);
        AUTO_FREE char *word = text_format("%s%u", json_text(request, "name"), entry->attempts);
        buffer_join(&seen, " ", word);
    }
    ck_assert_str_eq(buffer_text(&seen), expected);
}

TEST(a_request_keeps_its_attempts_for_as_long_as_it_is_listed)
{
    list(KIND_PROFILE, "abc", true);
    attempt(0, 1000);
    attempt(2, 1000);
    attempt(2, 2000);
    list(KIND_PROFILE, "dcb", true);
    assert_queue("d0 c2 b0");
    list(KIND_PROFILE, "ac", true);
    assert_queue("a0 c2");
}
END_TEST

TEST(a_request_that_is_listed_anew_while_it_is_sent_starts_afresh)
{
    list(KIND_PROFILE, "a", true);
    attempt(0, 1000);

    struct queued sent = *(struct queued *)queue.entries.data;
    list(KIND_PROFILE, "", true);
    list(KIND_PROFILE, "a", true);
    queue_record_attempt(&queue, sent, 600000);
    ck_assert(queue_has_untried(&queue));
}
END_TEST

TEST(a_request_that_is_listed_twice_needs_one_attempt_and_does_not_multiply)
{
    list(KIND_EVENT, "aa", true);
    list(KIND_EVENT, "aa", true);
    assert_queue("a0 a0");
    ck_assert(queue_has_untried(&queue));
    attempt(0, 1000);
    ck_assert(!queue_has_untried(&queue));
}
END_TEST

TEST(an_event_outlasts_its_listing_until_the_server_has_answered)
{
    list(KIND_EVENT, "abcd", true);
    attempt(0, NEVER_MS);
    attempt(1, 1000);
    list(KIND_EVENT, "d", true);
    assert_queue("d0 b1 c0");

    for (unsigned i = 0; i < 7; i++)
        attempt(1, 1000);
    list(KIND_EVENT, "", true);
    assert_queue("d0 c0");
    list(KIND_EVENT, "", false);
    assert_queue("");
}
END_TEST

TEST(a_refused_or_broken_request_is_never_due)
{
    static const char *const texts[] = { "{\"name\":\"forbidden\"}", "{\"name\":", "[]", "" };
    AUTO_BUFFER struct buffer bytes = { 0 };

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        rows_encode_document(ROW_request, texts[i], &bytes);
    for (unsigned listing = 0; listing < 2; listing++) {
        take(&bytes, true);
        ck_assert_uint_eq(queue.entries.length, COUNT_OF(texts) * sizeof(struct queued));
        QUEUE_EACH (&queue, entry)
            ck_assert_int_eq(entry->due_ms, NEVER_MS);
    }
}
END_TEST
