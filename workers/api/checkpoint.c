/*
 * The checkpoint: the objects as last seen, for an agent that starts while the API is down.
 *
 *   {"version": 1, "checksum": XXH64 of the compact state in hex, "state": {"node", "namespace",
 *    "bootId", "confirmedAt": Unix time, "podsVersion": the newest resourceVersion of a pod,
 *    "objects": {PLURAL: [object, ...]}}}
 */
#include <inttypes.h>

#include "api.h"
#include "wattle/base/boot_id.h"
#include "wattle/base/log.h"
#include "wattle/worker/broker.h"
#include "wattle/worker/state_file.h"

enum {
    FORMAT_VERSION = 1,
    MAX_FILE_BYTES = 8 * MAX_DOCUMENT_BYTES,
    RETRY_MS = 60000,

    /* A checkpoint's age counts from its `confirmedAt`, so it is saved even without changes. */
    RENEWALS_PER_GRACE = 10,
    SOONEST_RENEWAL_MS = 1000,
    LATEST_RENEWAL_MS = 300000,
};

static struct short_text checksum_of(const char *state)
{
    struct short_text checksum;
    TEXT_PRINT(checksum.text, "%016" PRIx64, text_hash(state));
    return checksum;
}

/* Fails with -EBADMSG if the file is damaged, and with -ENOTSUP if a later release wrote it. */
static int read_state(int fd, json_t **state, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    int result = buffer_read(&text, fd, MAX_FILE_BYTES);
    AUTO_JSON json_t *stored = json_loadb(buffer_text(&text), text.length, JSON_ALLOW_NUL, NULL);

    if (result < 0)
        return error_set(err, EBADMSG, "it cannot be read: %s", strerror(-result));
    if (json_integer_value(json_at(stored, "version")) > FORMAT_VERSION)
        return error_set(err, ENOTSUP, "it is from a later release");
    if (!json_at(stored, "state"))
        return error_set(err, EBADMSG, "it is cut short, or is no checkpoint");

    AUTO_FREE char *compact = json_compact(json_at(stored, "state"));
    if (!text_equal(checksum_of(compact).text, json_text(stored, "checksum")))
        return error_set(err, EBADMSG, "its checksum is wrong");
    *state = json_incref(json_at(stored, "state"));
    return 0;
}

void checkpoint_open(struct checkpoint *checkpoint, const struct worker *worker)
{
    AUTO_CLOSE int fd = broker_ask(worker->broker_fd, BROKER_STATE_OPEN, STORE_CHECKPOINT, "");
    struct error *unusable = &checkpoint->unusable;

    *checkpoint = (struct checkpoint){ .worker = worker,
                                       .save_at_ms = NEVER_MS,
                                       .ratelimit = STATE_FILE_RATELIMIT };
    boot_id_read(broker_ask(worker->broker_fd, BROKER_BOOT_ID, 0, ""), checkpoint->boot_id);

    if (fd < 0) {
        error_system(unusable, -fd, "open it");
    } else if (read_state(fd, &checkpoint->stored, unusable) < 0) {
        checkpoint->unread = true;
        bool moved = state_file_quarantine(worker, STORE_CHECKPOINT, &checkpoint->unread) == 0;
        log_error("the checkpoint %s/" CHECKPOINT_FILE " %s: %s%s", worker->options->checkpoint_dir,
                  unusable->code == EBADMSG ? "is damaged" : "cannot be used", unusable->text,
                  moved ? "; it is set aside as " CHECKPOINT_FILE DAMAGED_SUFFIX : "");
    }
}

int checkpoint_check(struct checkpoint *checkpoint, struct error *err)
{
    const struct options *options = checkpoint->worker->options;
    const json_t *state = checkpoint->stored;
    int64_t confirmed_s = json_integer_value(json_at(state, "confirmedAt"));

    if (!state)
        return error_set(err, ENOENT, "%s", checkpoint->unusable.text);
    if (!text_equal(json_text(state, "node"), options->node_name) ||
        !text_equal(json_text(state, "namespace"), options->namespace))
        return error_set(err, EINVAL, "it is of another node or namespace");

    /* A time in the future passes: a machine without a battery boots with its clock far behind. */
    if (confirmed_s < wall_clock_s() - options->checkpoint_grace_ms / 1000)
        return error_set(err, ESTALE, "it is of %s, older than --config-checkpoint-grace-time",
                         text_timestamp(confirmed_s).text);
    checkpoint->confirmed_s = confirmed_s;
    return 0;
}

const json_t *checkpoint_objects(const struct checkpoint *checkpoint, enum kind kind)
{
    /* No pod outlives a boot, and the kubelet would never account for them. */
    if (kind == KIND_POD &&
        !text_equal(json_text(checkpoint->stored, "bootId"), checkpoint->boot_id))
        return NULL;
    return json_object_get(json_at(checkpoint->stored, "objects"), kinds[kind].plural);
}

void checkpoint_save_within(struct checkpoint *checkpoint, int64_t delay_ms)
{
    checkpoint->save_at_ms =
        MIN(checkpoint->save_at_ms,
            MAX(monotonic_ms() + delay_ms, ratelimit_next_ms(&checkpoint->ratelimit)));
}

/* The objects are compact JSON already, and are spliced in as they are. */
static void print_state(const struct checkpoint *checkpoint, const struct watch *watches,
                        size_t count, struct buffer *out)
{
    const struct options *options = checkpoint->worker->options;
    const char *separator = "";
    uint64_t pods_version = 0;

    for (const struct watch *watch = watches; watch < watches + count; watch++)
        if (watch->resource->kind == KIND_POD)
            pods_version = watch->newest_version;

    AUTO_JSON json_t *facts =
        json_pack("{ss,ss,ss,sI,sI}", "node", options->node_name, "namespace", options->namespace,
                  "bootId", checkpoint->boot_id, "confirmedAt", (json_int_t)checkpoint->confirmed_s,
                  "podsVersion", (json_int_t)pods_version);
    AUTO_FREE char *members = check_alloc(json_dumps(facts, JSON_COMPACT | JSON_EMBED));

    buffer_printf(out, "{%s,\"objects\":{", members);
    for (const struct watch *watch = watches; watch < watches + count; watch++) {
        if (watch->resource->feature)
            continue;
        buffer_printf(out, "%s\"%s\":", separator, kinds[watch->resource->kind].plural);
        watch_print(watch, out);
        separator = ",";
    }
    buffer_printf(out, "}}");
}

static int save(const struct checkpoint *checkpoint, const struct watch *watches, size_t count)
{
    AUTO_BUFFER struct buffer text = { 0 };

    buffer_printf(&text, "{\"version\":%d,\"state\":", FORMAT_VERSION);
    size_t state_offset = text.length;
    print_state(checkpoint, watches, count, &text);
    buffer_printf(&text, ",\"checksum\":\"%s\"}\n", checksum_of(text.data + state_offset).text);
    return state_file_write(checkpoint->worker, STORE_CHECKPOINT, text.data);
}

int64_t checkpoint_run(struct checkpoint *checkpoint, const struct watch *watches, size_t count)
{
    const struct worker *worker = checkpoint->worker;
    bool complete = true, confirmed = true;

    for (const struct watch *watch = watches; watch < watches + count; watch++) {
        complete &= watch->resource->feature || watch->listed;
        confirmed &= watch->resource->feature || !watch->down;
    }
    if (!complete)
        return NEVER_MS;

    json_decref(checkpoint->stored);
    checkpoint->stored = NULL;
    if (confirmed)
        checkpoint->confirmed_s = wall_clock_s();
    if (monotonic_ms() >= checkpoint->save_at_ms ||
        (worker_stopping(worker) && !checkpoint->closed)) {
        int result = state_file_quarantine(worker, STORE_CHECKPOINT, &checkpoint->unread);
        result = result < 0 ? result : save(checkpoint, watches, count);
        if (result < 0 && !checkpoint->failing)
            log_warning("cannot keep a checkpoint in %s: %s", worker->options->checkpoint_dir,
                        strerror(-result));
        ratelimit_take(&checkpoint->ratelimit);
        checkpoint->failing = result < 0;
        checkpoint->closed = worker_stopping(worker);
        checkpoint->save_at_ms = result < 0 ? monotonic_ms() + RETRY_MS : NEVER_MS;
    }

    int64_t renewal_ms = worker->options->checkpoint_grace_ms / RENEWALS_PER_GRACE;
    if (confirmed)
        checkpoint_save_within(checkpoint,
                               CLAMP(renewal_ms, SOONEST_RENEWAL_MS, LATEST_RENEWAL_MS));
    return checkpoint->save_at_ms;
}
