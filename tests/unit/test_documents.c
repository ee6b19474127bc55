#include "unit.h"
#include "wattle/table/rows.h"

static bool is_named_skipped(const struct object *object)
{
    return text_equal(object->name, "skipped");
}

static bool update(struct documents *documents, const char *name, int version, int spec, int status)
{
    const struct excerpt excerpts[] = {
        { KIND_NODE, (const char *const[]){ "metadata.name", "spec", NULL }, is_named_skipped },
        { .kind = KINDS },
    };
    AUTO_FREE char *text = text_format(
        "{\"metadata\":{\"name\":\"%s\",\"resourceVersion\":\"%d\"},\"spec\":%d,\"status\":%d}",
        name, version, spec, status);
    AUTO_BUFFER struct buffer bytes = { 0 };

    rows_encode_document(KIND_NODE, text, &bytes);
    return documents_update(documents, &bytes, excerpts);
}

TEST(a_change_outside_an_excerpt_is_no_news_but_the_version_is_followed)
{
    static struct documents documents;
    AUTO_ROWS struct rows rows = { 0 };

    ck_assert(!update(&documents, "skipped", 1, 1, 1));
    ck_assert(update(&documents, "a", 2, 1, 1));
    ck_assert(update(&documents, "a", 3, 2, 1));
    ck_assert(!update(&documents, "a", 4, 2, 2));
    documents_append(&documents, ALL_ROWS, &rows);

    const struct object *node = rows_find_object(&rows, KIND_NODE, "a");
    ck_assert_str_eq(json_text(node->json, "metadata.resourceVersion"), "4");
    ck_assert_ptr_null(node->status);
    ck_assert(update(&documents, "skipped", 5, 2, 2));
}
END_TEST

enum { MOST_DOCUMENTS = 12 };

/* Changes, adds or removes a few of the numbers, each of which stands for a document. */
static void mutate(unsigned *numbers, size_t *count, uint64_t *seed)
{
    for (unsigned changes = seeded_random(seed, 3); changes > 0; changes--) {
        size_t at = seeded_random(seed, (uint32_t)*count + 1);
        if (at < *count && seeded_random(seed, 2))
            memmove(&numbers[at], &numbers[at + 1], (--*count - at) * sizeof *numbers);
        else if (at < *count)
            numbers[at] = seeded_random(seed, 20);
        if (*count < MOST_DOCUMENTS && seeded_random(seed, 2))
            numbers[(*count)++] = seeded_random(seed, 20);
    }
}

TEST(a_reader_that_copies_only_what_changed_has_every_version_whole)
{
    static struct documents documents;
    unsigned numbers[MOST_DOCUMENTS] = { 0 };
    size_t count = 0, published_bytes = 0, copied_bytes = 0;
    uint64_t seed = 3;

    for (unsigned round = 0; round < 2000; round++) {
        AUTO_BUFFER struct buffer published = { 0 };
        AUTO_BUFFER struct buffer copied = { 0 };
        AUTO_ROWS struct rows rows = { 0 };

        mutate(numbers, &count, &seed);
        buffer_extend(&published, 0);
        for (size_t i = 0; i < count; i++) {
            AUTO_FREE char *text = text_format("{\"spec\":%u,\"status\":\"%060d\"}", numbers[i], 0);
            rows_encode_document(KIND_NODE, text, &published);
        }
        rows_copy(&published, (struct unneeded){ .documents = &documents }, &copied);
        documents_update(&documents, &copied, NULL);
        documents_append(&documents, ALL_ROWS, &rows);

        ck_assert_uint_eq(rows.of[KIND_NODE].count, count);
        const unsigned *number = numbers;
        OBJECT_EACH (&rows, KIND_NODE, node)
            ck_assert_int_eq(json_integer_value(node->spec), *number++);
        published_bytes += published.length;
        copied_bytes += copied.length;
    }
    ck_assert_uint_lt(copied_bytes, published_bytes / 2);
}
END_TEST

TEST(documents_that_are_gone_leave_nothing_in_the_cache)
{
    static struct documents documents;
    AUTO_BUFFER struct buffer bytes = { 0 };

    for (unsigned i = 0; i < 1000; i++) {
        AUTO_FREE char *text = text_format("{\"name\":\"%0100u\"}", i);
        rows_encode_document(KIND_POD, text, &bytes);
    }
    documents_update(&documents, &bytes, NULL);
    ck_assert_uint_ge(documents.cache.count, 1000);
    documents_update(&documents, &(struct buffer){ 0 }, NULL);
    ck_assert_uint_eq(documents.cache.count, 0);
}
END_TEST
