#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"
#include "wattle/worker/worker.h"

static struct table table;

static struct section *create(row_mask types)
{
    const row_mask outputs[MAX_OUTPUTS] = { types };
    AUTO_CLOSE int fd = open(scratch(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct error err;

    ck_assert_int_eq(
        table_join(&table, fd, &(struct member){ .name = "writer" }, outputs, 1024, &err), 0);
    ck_assert_int_eq(table_claim(&table, 0, &err), 0);
    return &table.sections[0];
}

/* Version N has N % 50 + 1 rows, each of which names N. */
static _Noreturn void publish_forever(struct section *section)
{
    for (struct error err;;) {
        AUTO_ROWS struct rows rows = { 0 };
        AUTO_BUFFER struct buffer bytes = { 0 };
        uint64_t version = section->header->generation + 1;
        for (uint64_t i = 0; i <= version % 50; i++)
            ROW_ADD(&rows, claim)->origin.generation = (int64_t)version;
        rows_encode(&rows, ROWS(claim), &bytes);
        section_publish(section, ONE_PIECE(&bytes), &err);
    }
}

static uint64_t read_whole_version(struct section *section)
{
    AUTO_BUFFER struct buffer bytes = { 0 };
    AUTO_ROWS struct rows rows = { 0 };
    uint64_t version;
    struct error err;

    int result = section_read(section, (struct unneeded){ 0 }, &bytes, &version, &err);
    if (result == -EAGAIN || version == 0)
        return 0;
    ck_assert_msg(result == 0, "%s", err.text);
    rows_decode(&bytes, ROWS(claim), &rows);

    size_t matching = 0;
    ROW_EACH (&rows, claim, claim)
        matching += claim->origin.generation == (int64_t)version;
    ck_assert(matching == ROW_COUNT(&rows, claim) && matching == version % 50 + 1);
    return version;
}

TEST(a_reader_sees_whole_versions_while_writers_are_killed)
{
    struct section *section = create(ROWS(claim));
    uint64_t seed = 7;

    for (unsigned round = 0; round < 30; round++) {
        uint64_t until = section->header->generation + 1 + seeded_random(&seed, 100);
        pid_t writer = fork();
        ck_assert_int_ge(writer, 0);
        if (writer == 0)
            publish_forever(section);
        while (read_whole_version(section) < until)
            continue;
        kill(writer, SIGKILL);
        waitpid(writer, NULL, 0);
        ck_assert_uint_ge(read_whole_version(section), until);
    }
}
END_TEST

TEST(a_reader_refuses_what_breaks_the_rules)
{
    struct section *section = create(ROWS(claim) | ROWS(pending_pods));
    static const char *const causes[] = { "bad value",   "bad value", "do not belong",
                                          "more than 1", "cut short", "overruns" };

    for (size_t fault = 0; fault < COUNT_OF(causes); fault++) {
        AUTO_ROWS struct rows rows = { 0 };
        AUTO_BUFFER struct buffer bytes = { 0 };
        struct claim_row *claim = ROW_ADD(&rows, claim);
        uint64_t generation;
        struct error err;

        if (fault == 0)
            memset(claim->profile, 'x', sizeof claim->profile);
        if (fault == 1)
            claim->kind = CLAIM_KINDS;
        if (fault == 2)
            ROW_ADD(&rows, profile);
        for (int i = 0; fault == 3 && i < 2; i++)
            ROW_ADD(&rows, pending_pods);
        rows_encode(&rows, ALL_ROWS, &bytes);
        bytes.length -= fault == 4;
        ck_assert_int_eq(section_publish(section, ONE_PIECE(&bytes), &err), 0);
        if (fault == 5)
            section->header->length_bytes[section->header->generation & 1] = UINT64_MAX;

        ck_assert_int_eq(section_read(section, (struct unneeded){ 0 }, &bytes, &generation, &err),
                         -EBADMSG);
        assert_contains(err.text, causes[fault]);
    }
}
END_TEST

TEST(a_version_too_large_leaves_the_last_one)
{
    struct section *section = create(OBJECTS(POD));
    AUTO_BUFFER struct buffer bytes = { 0 };
    struct error err;

    memset(buffer_extend(&bytes, 2000), 0, 2000);
    ck_assert_int_eq(section_publish(section, ONE_PIECE(&bytes), &err), -EFBIG);
    ck_assert_uint_eq(section->header->generation, 0);
}
END_TEST

TEST(a_section_that_cannot_be_published_is_named_until_it_can)
{
    struct section *section = create(OBJECTS(POD));
    static struct worker worker = { .table = &table, .broker_fd = -1 };
    AUTO_FREE char *large = text_format("{%2000s}", "");
    AUTO_BUFFER struct buffer fits = { 0 };
    AUTO_BUFFER struct buffer overflows = { 0 };

    rows_encode_document(KIND_POD, "{}", &fits);
    rows_encode_document(KIND_POD, large, &overflows);

    /* The second time, what fits is what the section holds already. */
    for (unsigned round = 0; round < 2; round++) {
        ck_assert(!worker_publish_bytes(&worker, 0, &overflows));
        ck_assert_ptr_eq(table_unpublished(&table), section);
        ck_assert(worker_publish_bytes(&worker, 0, &fits));
        ck_assert_ptr_null(table_unpublished(&table));
    }
}
END_TEST

TEST(a_remap_that_fails_leaves_the_section_mapped)
{
    struct section *section = create(ROWS(claim));
    int fd = take_fd(&section->read_fd);
    struct error err;

    ck_assert_int_eq(section_publish(section, (struct pieces){ 0 }, &err), 0);
    ck_assert_int_eq(table_disown_others(&table, 1, &err), -EBADF);
    ck_assert_uint_eq(section->header->generation, 1);
    ck_assert(section->claimed);
    section->read_fd = fd;
    ck_assert_int_eq(table_disown_others(&table, 1, &err), 0);
    ck_assert_uint_eq(section->header->generation, 1);
    ck_assert(!section->claimed);
}
END_TEST

TEST(rows_come_back_as_they_were_and_their_zeros_take_little_room)
{
    AUTO_ROWS struct rows written = { 0 };
    AUTO_ROWS struct rows read = { 0 };
    AUTO_BUFFER struct buffer bytes = { 0 };
    struct claim_row *claim = ROW_ADD(&written, claim);

    cpus_add(&claim->cpus, MAX_CPUS - 1);
    TEXT_COPY(claim->profile, "fast");
    memset(ROW_ADD(&written, custom_device)->name, 'x',
           NAME_BYTES + LABEL_BYTES - 1); /* not whole words */
    rows_encode(&written, ALL_ROWS, &bytes);
    ck_assert_int_eq(rows_check(&bytes, ALL_ROWS, &(struct error){ 0 }), 0);
    rows_decode(&bytes, ALL_ROWS, &read);

    ck_assert_mem_eq(ROW_FIRST(&read, claim), claim, sizeof *claim);
    ck_assert_str_eq(ROW_FIRST(&read, custom_device)->name,
                     ROW_FIRST(&written, custom_device)->name);
    ck_assert_uint_lt(bytes.length, sizeof *claim / 3);
}
END_TEST

TEST(trimming_frees_a_large_earlier_version_and_keeps_the_current_one)
{
    struct section *section = create(ROWS(problem));
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_BUFFER struct buffer bytes = { 0 };
    struct stat before, after;

    for (unsigned i = 0; i < 2000; i++)
        problem_add(&rows, &this_node, SEVERITY_ERROR, "%600u", i);
    rows_encode(&rows, ROWS(problem), &bytes);
    for (unsigned slot = 0; slot < 2; slot++)
        ck_assert_int_eq(section_publish(section, ONE_PIECE(&bytes), &(struct error){ 0 }), 0);
    fstat(section->write_fd, &before);
    section_trim(section);
    fstat(section->write_fd, &after);

    ck_assert_int_lt(after.st_blocks, before.st_blocks * 2 / 3);
    ck_assert(section_holds(section, ONE_PIECE(&bytes)));
}
END_TEST

TEST(a_section_that_has_shrunk_gives_most_of_its_pages_back)
{
    struct section *section = create(ROWS(problem));
    AUTO_BUFFER struct buffer bytes = { 0 };
    struct stat file;

    buffer_printf(&bytes, "%500000s", "");
    for (; bytes.length > 10; bytes.length /= 2)
        ck_assert_int_eq(section_publish(section, ONE_PIECE(&bytes), &(struct error){ 0 }), 0);
    ck_assert_int_eq(section_publish(section, ONE_PIECE(&bytes), &(struct error){ 0 }), 0);
    section_trim(section);
    fstat(section->write_fd, &file);

    /* The first 64 KiB of each slot stay, for a run directory that is full. */
    ck_assert_int_ge(file.st_blocks * 512, 2 * 65536L);
    ck_assert_int_le(file.st_blocks * 512, 4 * 65536L);
    ck_assert(section_holds(section, ONE_PIECE(&bytes)));
}
END_TEST

TEST(a_reader_gets_only_the_types_that_it_needs)
{
    struct section *section = create(ROWS(claim) | ROWS(pending_pods) | ROWS(problem));
    struct buffer read[4] = { 0 };
    AUTO_ROWS struct rows rows = { 0 };
    AUTO_ROWS struct rows seen = { 0 };
    static const unsigned added[] = { ROW_pending_pods, ROW_claim, ROW_claim, ROW_problem };
    struct error err;

    for (size_t i = 0; i < COUNT_OF(added); i++) {
        AUTO_BUFFER struct buffer bytes = { 0 };
        rows_add(&rows, added[i]);
        rows_encode(&rows, ALL_ROWS, &bytes);
        ck_assert_int_eq(section_publish(section, ONE_PIECE(&bytes), &err), 0);
        ck_assert_int_eq(section_read(section, (struct unneeded){ .types = ROWS(claim) }, &read[i],
                                      &(uint64_t){ 0 }, &err),
                         0);
    }
    ck_assert(buffer_equal(&read[1], &read[2]));
    ck_assert(!buffer_equal(&read[2], &read[3]));
    rows_decode(&read[3], ALL_ROWS, &seen);
    ck_assert(ROW_COUNT(&seen, claim) == 0 && ROW_COUNT(&seen, pending_pods) == 1);
    for (size_t i = 0; i < COUNT_OF(read); i++)
        buffer_free(&read[i]);
}
END_TEST

/* More pieces than one system call takes. */
TEST(texts_that_are_published_in_place_are_as_if_encoded)
{
    const row_mask outputs[MAX_OUTPUTS] = { OBJECTS(NODE) };
    AUTO_CLOSE int fd = open(scratch(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_JSON json_t *texts = json_array();
    AUTO_BUFFER struct buffer expected = { 0 };
    struct worker worker = { .table = &table, .broker_fd = -1 };
    struct error err;

    ck_assert_int_eq(table_join(&table, fd, &(struct member){ 0 }, outputs, 1 << 20, &err), 0);
    ck_assert_int_eq(table_claim(&table, 0, &err), 0);
    for (unsigned i = 0; i < 1500; i++) {
        AUTO_FREE char *text = text_format("{\"spec\":%u}", i);
        rows_encode_document(KIND_NODE, text, &expected);
        json_array_append_new(texts, json_string(text));
    }
    for (int again = 0; again < 2; again++)
        ck_assert(worker_publish_texts(&worker, 0, KIND_NODE, texts));
    ck_assert(section_holds(&table.sections[0], ONE_PIECE(&expected)));
    ck_assert_uint_eq(worker_generation(&worker, 0), 1);

    json_array_set_new(texts, 1499, json_string("{\"spec\":9999}"));
    ck_assert(worker_publish_texts(&worker, 0, KIND_NODE, texts));
    ck_assert_uint_eq(worker_generation(&worker, 0), 2);
}
END_TEST
