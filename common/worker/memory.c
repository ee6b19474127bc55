/* The file is {"version": 1, "entries": {...}}, replaced atomically. */
#include "wattle/memory.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wattle/broker.h"
#include "wattle/log.h"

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

int memory_set_aside(const struct worker *worker, uint32_t number, bool *unread)
{
    int result = *unread ? broker_ask(worker->broker_fd, BROKER_MEMORY_SET_ASIDE, number, "") : 0;

    *unread = result < 0 && result != -ENOENT;
    return *unread ? result : 0;
}

/* Each replica sees to its own file, which is the only one that it would overwrite. */
static void pass_over(struct memory *memory, const struct worker *worker, unsigned replica)
{
    bool is_own = replica == worker->replica;

    memory->unread |= is_own;
    bool moved = is_own && memory_set_aside(worker, replica, &memory->unread) == 0;
    log_warning("%s/%s.%u.json is damaged or from a later release; %s", worker->options->state_dir,
                worker->spec->name, replica,
                moved ? "it is set aside with the suffix " DAMAGED_SUFFIX : "ignoring it");
}

void memory_load(struct memory *memory, const struct worker *worker)
{
    int64_t newest_ns = 0;

    /* The number of replicas may have changed, so any of the files may hold one of our keys. */
    *memory = (struct memory){ json_object(), NEVER_MS, .pace = DISK_PACE };
    for (unsigned replica = 0; replica < MAX_REPLICAS; replica++) {
        AUTO_CLOSE int fd = broker_ask(worker->broker_fd, BROKER_MEMORY, replica, "");
        struct stat file;
        if (error_is_shortage(-fd)) { /* to go on would be to forget what the file holds */
            log_error("cannot open the state directory's files: %s", strerror(-fd));
            _exit(EXIT_FAILURE);
        }
        if (fd < 0 || fstat(fd, &file) < 0)
            continue;

        AUTO_JSON json_t *entries = read_entries(fd);
        if (!entries) {
            pass_over(memory, worker, replica);
            continue;
        }
        int64_t saved_ns = file.st_mtim.tv_sec * INT64_C(1000000000) + file.st_mtim.tv_nsec;
        (saved_ns > newest_ns ? json_object_update : json_object_update_missing)(memory->entries,
                                                                                 entries);
        newest_ns = GREATER(newest_ns, saved_ns);
    }
}

void memory_replace(struct memory *memory, json_t *entries)
{
    if (!json_equal(entries, memory->entries))
        memory->save_at_ms = LESSER(memory->save_at_ms, GREATER(monotonic_ms() + SAVE_DELAY_MS,
                                                                pace_next_ms(&memory->pace)));
    json_decref(memory->entries);
    memory->entries = entries;
}

int memory_store(const struct worker *worker, uint32_t number, const char *text)
{
    AUTO_CLOSE int fd = broker_ask(worker->broker_fd, BROKER_MEMORY_DRAFT, number, "");

    if (fd < 0)
        return fd;
    if (write_all(fd, text, strlen(text)) < 0 || fdatasync(fd) < 0)
        return -errno;
    return broker_ask(worker->broker_fd, BROKER_MEMORY_COMMIT, number, "");
}

void memory_flush(struct memory *memory, const struct worker *worker)
{
    if (memory->save_at_ms == NEVER_MS ||
        (monotonic_ms() < memory->save_at_ms && !worker_stopping(worker)))
        return;

    AUTO_JSON json_t *stored =
        json_pack("{si,sO}", "version", FORMAT_VERSION, "entries", memory->entries);
    AUTO_FREE char *text = json_compact(stored);
    int result = memory_set_aside(worker, worker->replica, &memory->unread);
    result = result < 0 ? result : memory_store(worker, worker->replica, text);
    pace_spend(&memory->pace);
    if (result < 0 && !memory->failing)
        log_warning("cannot keep the last good input in %s: %s", worker->options->state_dir,
                    strerror(-result));
    memory->failing = result < 0;
    memory->save_at_ms =
        result < 0 && !worker_stopping(worker) ? monotonic_ms() + RETRY_MS : NEVER_MS;
}

bool memory_flush_now(struct memory *memory, const struct worker *worker)
{
    if (memory->save_at_ms != NEVER_MS)
        memory->save_at_ms = 0;
    memory_flush(memory, worker);
    return !memory->failing;
}
