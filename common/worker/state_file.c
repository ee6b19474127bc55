/* The file is {"version": 1, "entries": {...}}, replaced atomically. */
#include "wattle/worker/state_file.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wattle/base/log.h"
#include "wattle/worker/broker.h"

enum {
    FORMAT_VERSION = 1,
    MAX_FILE_BYTES = 8 * MAX_DOCUMENT_BYTES,
    SAVE_DELAY_MS = 10, /* so that the disk does not compete with tuning the CPUs */
    RETRY_MS = 60000,
};

/* NULL if the file is damaged or from a later release. */
static json_t *read_entries(int fd)
{
    AUTO_BUFFER struct buffer text = { 0 };
    AUTO_JSON json_t *stored = buffer_read(&text, fd, MAX_FILE_BYTES) < 0
                                   ? NULL
                                   : json_loads(buffer_text(&text), JSON_ALLOW_NUL, NULL);
    json_t *entries = json_at(stored, "entries");
    bool known = json_integer_value(json_at(stored, "version")) == FORMAT_VERSION;

    return known && json_is_object(entries) ? json_incref(entries) : NULL;
}

int state_file_quarantine(const struct worker *worker, uint32_t number, bool *unread)
{
    int result = *unread ? broker_ask(worker->broker_fd, BROKER_STATE_QUARANTINE, number, "") : 0;

    *unread = result < 0 && result != -ENOENT;
    return *unread ? result : 0;
}

/* A replica quarantines only its own file, which is the only one that it would overwrite. */
static void skip_unreadable(struct state_file *state_file, const struct worker *worker,
                            unsigned replica)
{
    bool is_own = replica == worker->replica;

    state_file->unread |= is_own;
    bool moved = is_own && state_file_quarantine(worker, replica, &state_file->unread) == 0;
    log_warning("%s/%s.%u.json is damaged or from a later release; %s", worker->options->state_dir,
                worker->spec->name, replica,
                moved ? "it is set aside with the suffix " DAMAGED_SUFFIX : "ignoring it");
}

void state_file_load(struct state_file *state_file, const struct worker *worker)
{
    int64_t newest_ns = 0;

    /* The number of replicas may have changed, so any of the files may hold one of our keys. */
    *state_file = (struct state_file){ json_object(), NEVER_MS, .ratelimit = STATE_FILE_RATELIMIT };
    for (unsigned replica = 0; replica < MAX_REPLICAS; replica++) {
        AUTO_CLOSE int fd = broker_ask(worker->broker_fd, BROKER_STATE_OPEN, replica, "");
        struct stat file;
        if (error_is_shortage(-fd)) { /* going on without the file would lose its entries */
            log_error("cannot open the state directory's files: %s", strerror(-fd));
            _exit(EXIT_FAILURE);
        }
        if (fd < 0 || fstat(fd, &file) < 0)
            continue;

        AUTO_JSON json_t *entries = read_entries(fd);
        if (!entries) {
            skip_unreadable(state_file, worker, replica);
            continue;
        }
        int64_t saved_ns = file.st_mtim.tv_sec * INT64_C(1000000000) + file.st_mtim.tv_nsec;
        (saved_ns > newest_ns ? json_object_update
                              : json_object_update_missing)(state_file->entries, entries);
        newest_ns = MAX(newest_ns, saved_ns);
    }
}

void state_file_replace(struct state_file *state_file, json_t *entries)
{
    if (!json_equal(entries, state_file->entries))
        state_file->save_at_ms =
            MIN(state_file->save_at_ms,
                MAX(monotonic_ms() + SAVE_DELAY_MS, ratelimit_next_ms(&state_file->ratelimit)));
    json_decref(state_file->entries);
    state_file->entries = entries;
}

int state_file_write(const struct worker *worker, uint32_t number, const char *text)
{
    AUTO_CLOSE int fd = broker_ask(worker->broker_fd, BROKER_STATE_TEMP, number, "");

    if (fd < 0)
        return fd;
    if (write_all(fd, text, strlen(text)) < 0 || fdatasync(fd) < 0)
        return -errno;
    return broker_ask(worker->broker_fd, BROKER_STATE_COMMIT, number, "");
}

void state_file_flush(struct state_file *state_file, const struct worker *worker)
{
    if (state_file->save_at_ms == NEVER_MS ||
        (monotonic_ms() < state_file->save_at_ms && !worker_stopping(worker)))
        return;

    AUTO_JSON json_t *stored =
        json_pack("{si,sO}", "version", FORMAT_VERSION, "entries", state_file->entries);
    AUTO_FREE char *text = json_compact(stored);
    int result = state_file_quarantine(worker, worker->replica, &state_file->unread);
    result = result < 0 ? result : state_file_write(worker, worker->replica, text);
    ratelimit_take(&state_file->ratelimit);
    if (result < 0 && !state_file->failing)
        log_warning("cannot keep the last good input in %s: %s", worker->options->state_dir,
                    strerror(-result));
    state_file->failing = result < 0;
    state_file->save_at_ms =
        result < 0 && !worker_stopping(worker) ? monotonic_ms() + RETRY_MS : NEVER_MS;
}

bool state_file_flush_now(struct state_file *state_file, const struct worker *worker)
{
    if (state_file->save_at_ms != NEVER_MS)
        state_file->save_at_ms = 0;
    state_file_flush(state_file, worker);
    return !state_file->failing;
}
