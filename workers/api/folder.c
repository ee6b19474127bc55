/*
 * Follows a directory of manifests. A file that becomes invalid or blank keeps its last good
 * content, and so does every file while the directory is missing.
 */
#include <sys/inotify.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "api.h"
#include "wattle/base/log.h"
#include "wattle/model/manifest.h"
#include "wattle/model/targeting.h"
#include "wattle/worker/broker.h"
#include "wattle/worker/state_file.h"

enum {
    SETTLE_MS = 50,    /* an editor's renames, or a ConfigMap's swap of links, take several steps */
    WRITING_MS = 2000, /* a file that is still open for writing is probably incomplete */
    LONGEST_WAIT_MS = 5000,
    REFILL_MS = 5000, /* how long a recreated directory has to get its files back */
    ABSENT_RESCAN_MS = 1000,
    RESCAN_MS = 2 * HEARTBEAT_MS, /* inotify misses symlinks' targets and a replaced directory */
};

struct folder {
    struct worker *worker;
    struct state_file state_file; /* file name: its last good objects */
    json_t *last_reads;           /* file name: {stamp, error} */
    int watch_fd;
    dev_t watched_device;
    ino_t watched_inode;
    int64_t scan_at_ms, first_event_ms;
    int64_t refill_until_ms; /* if not 0, a missing file counts as deleted only after this */
    struct error list_error; /* why the directory cannot be listed; code 0 if it can */
    bool scanned, published;

    struct watch pods; /* never started: only the kubelet's port feeds it */
    struct kubelet_port port;
    bool with_node_pods;
};

static bool has_last_good(const struct folder *self, const char *name)
{
    return json_array_size(json_object_get(self->state_file.entries, name)) > 0;
}

/* Refuses a file that moves an object in force to another namespace: most likely a typo. */
static int check_namespaces(const struct folder *self, const char *name, const json_t *objects,
                            struct error *err)
{
    const char *namespace = self->worker->options->namespace;
    AUTO_JSON json_t *in_force = json_object();

    for (int fresh = 0; fresh <= 1; fresh++) {
        JSON_EACH (fresh ? objects : json_object_get(self->state_file.entries, name), json) {
            struct object object = object_wrap(kind_named(json_text(json, "kind")), json);
            AUTO_FREE char *key = text_format("%s %s", json_text(json, "kind"), object.name);
            bool is_ours = targeting_check_namespace(&object, namespace, err) == 0;
            if (!fresh && is_ours)
                json_object_set_new(in_force, key, json_true());
            if (fresh && !is_ours && json_object_get(in_force, key))
                return error_wrap(err, "%s: %s: metadata.namespace", name, key);
        }
    }
    *err = (struct error){ 0 };
    return 0;
}

/* Returns false if the file is being written just now. */
static bool read_file(struct folder *self, const char *name, json_t *files, json_t *last_reads)
{
    AUTO_CLOSE int fd = broker_ask(self->worker->broker_fd, BROKER_MANIFEST, 0, name);
    json_t *objects = json_object_get(self->state_file.entries, name);
    json_t *last = json_object_get(self->last_reads, name);
    struct stat file = { 0 };
    struct timespec now;
    struct error err = { 0 };

    if (fd >= 0 && fstat(fd, &file) == 0 && S_ISDIR(file.st_mode))
        return true;
    AUTO_FREE char *stamp =
        text_format("%d %llu %lld %lld.%ld", MIN(fd, 0), (unsigned long long)file.st_ino,
                    (long long)file.st_size, (long long)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    if (objects)
        json_object_set(files, name, objects);
    if (text_equal(json_text(last, "stamp"), stamp))
        return json_object_set(last_reads, name, last) == 0;

    /* inotify reports no writes to a symlink's target, so check the file's age as well. */
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t age_ms =
        (now.tv_sec - file.st_mtim.tv_sec) * 1000 + (now.tv_nsec - file.st_mtim.tv_nsec) / 1000000;
    if (last && age_ms >= 0 && age_ms < SETTLE_MS / 2)
        return false;

    if (fd < 0)
        error_system(&err, -fd, "%s", name);
    else if (manifest_read(fd, name, &objects, &err) == 0 && json_is_null(objects) &&
             has_last_good(self, name))
        error_set(&err, ENODATA, "%s: " MANIFEST_IS_BLANK, name);
    if (!err.code && check_namespaces(self, name, objects, &err) < 0)
        json_decref(objects);
    if (!err.code)
        json_object_set_new(files, name, objects);
    json_object_set_new(last_reads, name, json_pack("{ss,ss}", "stamp", stamp, "error", err.text));
    return true;
}

static bool publish(struct folder *self)
{
    struct worker *worker = self->worker;
    AUTO_ROWS struct rows rows = { 0 };
    bool published = true;
    const char *name;
    json_t *reading;

    json_object_foreach (self->last_reads, name, reading)
        if (*json_text(reading, "error"))
            problem_add(&rows, &this_node, SEVERITY_ERROR, "%s%s", json_text(reading, "error"),
                        has_last_good(self, name) ? "; its last good content stays in force" : "");
    if (self->list_error.code)
        problem_add(&rows, &this_node, SEVERITY_ERROR, "%s; what was last read stays in force",
                    self->list_error.text);
    manifest_assemble(self->state_file.entries, worker->options, &rows);
    worker_demand(worker, rows.of[KIND_EXPERIMENT].count ? FEATURE_EXPERIMENT : 0);
    for (unsigned output = 0; output < worker->table->members[worker->member].sections; output++)
        if (!(worker->spec->writes[output] & (OBJECTS(POD) | OBJECTS_ON_DEMAND)))
            published &= worker_publish(worker, output, &rows);
    return published;
}

static int list_names(struct folder *self, json_t **names, struct error *err)
{
    int broker_fd = self->worker->broker_fd;
    AUTO_CLOSE int fd = broker_ask(broker_fd, BROKER_MANIFEST_DIRECTORY, 0, "");
    struct stat directory;

    if (fd < 0 || fstat(fd, &directory) < 0)
        return error_system(err, fd < 0 ? -fd : errno, "open %s", self->worker->options->manifests);

    bool replaced =
        directory.st_ino != self->watched_inode || directory.st_dev != self->watched_device;
    if (self->scanned && (replaced || self->list_error.code))
        self->refill_until_ms = monotonic_ms() + REFILL_MS;
    if (self->watch_fd < 0 || replaced) {
        close_if_open(&self->watch_fd);
        self->watch_fd = broker_ask(broker_fd, BROKER_MANIFEST_WATCH, 0, "");
        self->watched_device = directory.st_dev;
        self->watched_inode = directory.st_ino;
    }
    return manifest_list(fd, names, err);
}

/* Returns false if a file is being written just now. */
static bool read_files(struct folder *self, const json_t *names, json_t *files, json_t *last_reads)
{
    JSON_EACH (names, name)
        if (!read_file(self, json_string_value(name), files, last_reads))
            return false;
    if (self->list_error.code || self->refill_until_ms) {
        /* The known files keep their order, which decides between two objects of one name. */
        AUTO_JSON json_t *present = json_copy(files);
        json_object_clear(files);
        json_object_update(files, self->state_file.entries);
        json_object_update(files, present);
    }
    return true;
}

static void scan(struct folder *self)
{
    int64_t began_us = monotonic_us();
    AUTO_JSON json_t *names = NULL;
    AUTO_JSON json_t *files = json_object();
    AUTO_JSON json_t *last_reads = json_object();
    struct error list_error = { 0 };

    list_names(self, &names, &list_error);
    if (self->refill_until_ms && monotonic_ms() >= self->refill_until_ms) {
        self->refill_until_ms = 0;
        self->published = false;
    }
    self->published &= list_error.code == self->list_error.code;
    self->list_error = list_error;
    self->scanned = true;
    self->first_event_ms = 0;
    self->scan_at_ms = monotonic_ms() + (list_error.code ? ABSENT_RESCAN_MS : RESCAN_MS);
    if (self->refill_until_ms)
        self->scan_at_ms = MIN(self->scan_at_ms, self->refill_until_ms);
    if (!read_files(self, names, files, last_reads)) {
        self->scan_at_ms = monotonic_ms() + SETTLE_MS;
        return;
    }
    if (self->published && json_equal(last_reads, self->last_reads))
        return;
    if (list_error.code && json_object_size(files) == 0 && !self->last_reads)
        return; /* an unreadable directory must not be published as an empty one */

    json_decref(self->last_reads);
    self->last_reads = json_incref(last_reads);
    state_file_replace(&self->state_file, json_incref(files));
    self->published = publish(self);
    worker_account(self->worker, began_us);
}

static void read_events(struct folder *self)
{
    _Alignas(struct inotify_event) char events[4096];
    int64_t now_ms = monotonic_ms();

    for (ssize_t got; (got = read(self->watch_fd, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + got;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            at += sizeof *event + event->len;
            if (event->mask & (IN_IGNORED | IN_MOVE_SELF))
                self->watched_inode = 0;
            if (event->mask & IN_MODIFY && !manifest_has_name(event->len ? event->name : ""))
                continue; /* an editor's swap file, or a log */
            self->first_event_ms = self->first_event_ms ? self->first_event_ms : now_ms;
            self->scan_at_ms = MIN(now_ms + (event->mask & IN_MODIFY ? WRITING_MS : SETTLE_MS),
                                   self->first_event_ms + LONGEST_WAIT_MS);
        }
    }
}

/* Pods come only from the kubelet's port. With a port, none are published until it has answered. */
static int64_t follow_pods(struct folder *self)
{
    int64_t port_ms = kubelet_port_run(&self->port, &self->pods, true);

    api_follow_node_pods(self->worker, &self->pods, &self->with_node_pods);
    if (self->pods.changed)
        self->pods.changed = !api_publish(self->worker, &self->pods, self->with_node_pods);
    return port_ms;
}

/* Fails if the directory (or a file, with `must_load`) is unreadable and has no good copy. */
static int check_first_load(const struct folder *self, bool must_load, struct error *err)
{
    const char *name;
    json_t *reading;

    if (self->list_error.code && json_object_size(self->state_file.entries) == 0)
        return error_set(err, self->list_error.code, "%s", self->list_error.text);
    json_object_foreach (self->last_reads, name, reading) {
        if (must_load && *json_text(reading, "error") &&
            !json_object_get(self->state_file.entries, name)) {
            error_set(err, EINVAL, "%s", json_text(reading, "error"));
            return api_refuse_to_start(err);
        }
    }
    return 0;
}

int api_follow_folder(struct worker *worker, struct error *err)
{
    struct folder self = { .worker = worker, .watch_fd = -1 };
    bool must_load = !worker->options->skip_failed_load && !api_generation(worker, KIND_CONFIG);

    state_file_load(&self.state_file, worker);
    kubelet_port_open(&self.port, worker);
    watch_open(&self.pods, pod_resource(), worker->options);
    if (!worker->options->kubelet_port)
        watch_absorb(&self.pods, NULL, true);
    scan(&self);
    if (check_first_load(&self, must_load, err) < 0)
        return -err->code;
    log_info("following %s", worker->options->manifests);

    for (;;) {
        int64_t deadline_ms = follow_pods(&self);
        struct pollfd events[] = {
            { .fd = MAX(self.watch_fd, -1), .events = POLLIN },
            { .fd = MAX(self.port.alert_fd, -1), .events = POLLIN },
        };
        worker_refresh(worker);
        state_file_flush(&self.state_file, worker);
        worker_finish(worker);
        worker_wait(worker, events, COUNT_OF(events),
                    MIN(deadline_ms, MIN(self.scan_at_ms, self.state_file.save_at_ms)));

        if (events[0].revents)
            read_events(&self);
        if (monotonic_ms() >= self.scan_at_ms)
            scan(&self);
    }
}
