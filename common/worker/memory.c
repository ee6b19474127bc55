/* The file is {"version": 1, "entries": {...}}, replaced atomically. */
#include "wattle/memory.h"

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

static json_t *read_entries(int fd)
{
    AUTO_BUFFER struct buffer text = { 0 };
    AUTO_JSON json_t *stored = buffer_read(&text, fd, MAX_FILE_BYTES) < 0
                                   ? NULL
                                   : json_loads(buffer_text(&text), JSON_ALLOW_NUL, NULL);
    json_t *entries = json_at(stored, "entries");

    if (json_integer_value(json_at(stored, "version")) == FORMAT_VERSION && json_is_object(entries))
        return json_incref(entries);
    log_warning("the last good input in the state directory is damaged or from a later release; "
                "ignoring it");
    return json_object();
}

void memory_load(struct memory *memory, const struct worker *worker)
{
    int64_t newest_ns = 0;

    /* The number of replicas may have changed, so any of the files may hold one of our keys. */
    *memory = (struct memory){ json_object(), NEVER_MS, DISK_PACE, false };
    for (unsigned replica = 0; replica < MAX_REPLICAS; replica++) {
        AUTO_CLOSE int fd = broker_ask(worker->broker_fd, BROKER_MEMORY, replica, "");
        struct stat file;
        if (fd < 0 || fstat(fd, &file) < 0)
            continue;

        AUTO_JSON json_t *entries = read_entries(fd);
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
    int result = memory_store(worker, worker->replica, text);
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
