#include "journal.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wattle/base/boot_id.h"
#include "wattle/base/log.h"

#define DRAFT_FILE "draft"

enum {
    FORMAT_VERSION = 1,
    MAX_JOURNAL_BYTES = 32 << 20,
};

static void add_line(struct buffer *out, json_t *json)
{
    AUTO_JSON json_t *owned = json;
    AUTO_FREE char *text = json_compact(owned);
    buffer_printf(out, "%s\n", text);
}

static void add_records(struct buffer *out, const struct journal_record *records, size_t count)
{
    for (const struct journal_record *record = records; record < records + count; record++)
        add_line(out, json_pack("{ss,sI,sI,ss}", "control", controls[record->id.kind].name, "unit",
                                (json_int_t)record->id.unit, "index", (json_int_t)record->id.index,
                                "original", record->original));
}

static bool parse_record(json_t *line, struct journal_record *out)
{
    const char *control, *original;
    json_int_t unit, index;

    if (json_unpack(line, "{ss,sI,sI,ss}", "control", &control, "unit", &unit, "index", &index,
                    "original", &original) < 0 ||
        unit < 0 || unit > UINT32_MAX || index < 0 || index >= MAX_IDLE_STATES ||
        strlen(original) >= VALUE_BYTES)
        return false;

    *out = (struct journal_record){ .id = { control_named(control), (uint32_t)unit,
                                            (uint32_t)index } };
    TEXT_COPY(out->original, original);
    return out->id.kind < CONTROL_KINDS;
}

static bool is_of_unknown_control(const json_t *line)
{
    const char *control = json_text(line, "control");
    return *control && control_named(control) == CONTROL_KINDS;
}

static int replay(struct journal *journal, const struct buffer *text, journal_visit_fn *each,
                  void *context, struct error *err)
{
    size_t damaged = 0;
    bool has_header = false;

    for (size_t at = 0, length; at < text->length; at += length + 1) {
        const char *end = memchr(text->data + at, '\n', text->length - at);
        length = end ? (size_t)(end - text->data) - at : text->length - at;
        AUTO_JSON json_t *line = json_loadb(text->data + at, length, 0, NULL);
        json_int_t version = json_integer_value(json_at(line, "version"));
        struct journal_record record;

        if (version > 0 && !text_equal(json_text(line, "bootId"), journal->boot_id))
            return 0; /* a reboot has reset the hardware */
        if (version > FORMAT_VERSION)
            return error_set(err, EPROTO, "it is in format %lld, from a later release", version);
        if (version > 0) {
            has_header = true;
        } else if (parse_record(line, &record)) {
            each(&record, context);
        } else if (is_of_unknown_control(line)) {
            buffer_add(&journal->unknown, text->data + at, length);
            buffer_add(&journal->unknown, "\n", 1);
            journal->unknown_count++;
        } else {
            damaged++;
        }
    }
    if (journal->unknown_count)
        log_warning("the journal has %zu originals of controls that only a later release knows; "
                    "they are kept for it, and those controls stay as they are",
                    journal->unknown_count);

    journal->found = text->length > 0;
    journal->damaged = damaged > 0;
    if (damaged)
        log_warning("the journal has %zu damaged lines; the rest of it stands", damaged);
    else if (has_header && text->data[text->length - 1] == '\n')
        journal->length_bytes = (off_t)text->length;
    return 0;
}

int journal_open(struct journal *journal, const char *run_dir, const struct host *host,
                 journal_visit_fn *each, void *context, struct error *err)
{
    AUTO_FREE char *path = text_format("%s/" JOURNAL_DIRECTORY, run_dir);
    AUTO_BUFFER struct buffer text = { 0 };

    *journal = (struct journal){ .directory_fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC),
                                 .length_bytes = -1 };
    if (journal->directory_fd < 0)
        return error_system(err, errno, "open %s", path);

    boot_id_read(boot_id_open(host->root_fd), journal->boot_id);

    AUTO_CLOSE int fd = openat(journal->directory_fd, JOURNAL_FILE, O_RDONLY | O_CLOEXEC);
    int result = fd < 0 ? -errno : buffer_read(&text, fd, MAX_JOURNAL_BYTES);
    if (result < 0 && result != -ENOENT)
        return error_system(err, -result, "read %s/" JOURNAL_FILE, path);
    if (replay(journal, &text, each, context, err) < 0)
        return error_wrap(err, "%s/" JOURNAL_FILE, path);
    return 0;
}

void journal_close(struct journal *journal)
{
    close_if_open(&journal->directory_fd);
    buffer_free(&journal->unknown);
}

bool journal_intact(const struct journal *journal)
{
    struct stat file;
    return fstatat(journal->directory_fd, JOURNAL_FILE, &file, 0) == 0 &&
           file.st_size == journal->length_bytes;
}

/* There is no fsync(): only a reboot loses the page cache, and it resets the controls too. */
static int write_file(const struct journal *journal, const char *name, int flags,
                      const struct buffer *text, struct error *err)
{
    AUTO_CLOSE int fd = openat(journal->directory_fd, name, O_WRONLY | O_CLOEXEC | flags, 0644);
    if (fd < 0 || write_all(fd, text->data, text->length) < 0)
        return error_system(err, errno, "write the journal");
    return 0;
}

int journal_append(struct journal *journal, const struct journal_record *records, size_t count,
                   struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };

    add_records(&text, records, count);
    if (write_file(journal, JOURNAL_FILE, O_APPEND, &text, err) < 0)
        return -err->code;
    journal->length_bytes += (off_t)text.length;
    return 0;
}

int journal_rewrite(struct journal *journal, const struct journal_record *records, size_t count,
                    struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };

    add_line(&text, json_pack("{si,ss}", "version", FORMAT_VERSION, "bootId", journal->boot_id));
    buffer_add(&text, buffer_text(&journal->unknown), journal->unknown.length);
    add_records(&text, records, count);
    if (write_file(journal, DRAFT_FILE, O_CREAT | O_TRUNC, &text, err) < 0) {
        unlinkat(journal->directory_fd, DRAFT_FILE, 0);
        return -err->code;
    }
    if (renameat(journal->directory_fd, DRAFT_FILE, journal->directory_fd, JOURNAL_FILE) < 0)
        return error_system(err, errno, "replace the journal");
    journal->length_bytes = (off_t)text.length;
    return 0;
}
