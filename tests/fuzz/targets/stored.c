/* The files in the state directory, and the agent that starts from them. */
#include <inttypes.h>
#include <sys/socket.h>
#include <unistd.h>

#include "scenario.h"
#include "wattle/model/manifest.h"
#include "wattle/worker/broker.h"
#include "wattle/worker/state_file.h"
#include "workers/api/api.h"

#define AUTO_BROKER __attribute__((cleanup(broker_close)))

struct broker {
    struct worker worker;
    int supervisor_fd;
};

/* Answers the first requests with these files, and refuses the rest. */
static void broker_open(struct broker *broker, const struct buffer *files, size_t count)
{
    int ends[2];

    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    *broker = (struct broker){
        { .spec = agent_daemon.workers, .options = &scenario_options, .broker_fd = ends[0] },
        ends[1]
    };
    for (size_t i = 0; i < count; i++) {
        AUTO_CLOSE int fd = fuzz_file(&files[i]);
        broker_reply(broker->supervisor_fd, 0, fd);
    }
}

static void broker_close(struct broker *broker)
{
    close(broker->worker.broker_fd);
    close(broker->supervisor_fd);
}

/* A reconciler's file holds specs, for when the objects themselves are broken. */
static void start_with_broken_objects(json_t *last_good)
{
    AUTO_ROWS struct rows good = { 0 };
    AUTO_ROWS struct rows rows = { 0 };

    scenario_add(&good, POLICY_OBJECTS);
    scenario_add(&rows, ~POLICY_OBJECTS);
    for (enum kind kind = 0; kind < POLICY_KINDS; kind++)
        OBJECT_EACH (&good, kind, object)
            rows_add_document(&rows, kind,
                              json_pack("{sO,ss}", "metadata", json_at(object->json, "metadata"),
                                        "spec", "broken"));
    scenario_run_agent(&rows, last_good);
}

/* That of `api` holds objects, for when the files that they came from are broken. */
static void start_with_broken_files(json_t *last_good)
{
    AUTO_ROWS struct rows rows = { 0 };

    manifest_assemble(last_good, &scenario_options, &rows);
    scenario_add(&rows, ~(POLICY_OBJECTS | OBJECTS(NODE)));
    scenario_run_agent(&rows, NULL);
}

FUZZ_TARGET(last_good)
{
    AUTO_BROKER struct broker broker;
    struct state_file state_file;

    broker_open(&broker, input, 1);
    state_file_load(&state_file, &broker.worker);
    AUTO_JSON json_t *entries = state_file.entries;
    REQUIRE(json_is_object(entries));
    if (json_object_size(entries) == 0)
        return;
    start_with_broken_objects(entries);
    start_with_broken_files(entries);
}

/* No search would hit on the checksum, so a file that has none is given the right one. */
static void add_checksum(const struct buffer *input, struct buffer *out)
{
    AUTO_JSON json_t *stored = json_loadb(input->data, input->length, JSON_ALLOW_NUL, NULL);

    if (!json_at(stored, "state") || json_at(stored, "checksum")) {
        buffer_add(out, input->data, input->length);
        return;
    }
    AUTO_FREE char *state = json_compact(json_at(stored, "state"));
    json_object_set_new(stored, "checksum", json_sprintf("%016" PRIx64, text_hash(state)));
    AUTO_FREE char *text = json_compact(stored);
    buffer_add(out, text, strlen(text));
}

static void start_from(const struct checkpoint *checkpoint)
{
    AUTO_BUFFER struct buffer bytes = { 0 };
    AUTO_ROWS struct rows rows = { 0 };
    struct error err;

    for (size_t i = 0; i < agent_role.resource_count; i++) {
        const struct resource *resource = &agent_role.resources[i];
        struct watch watch;
        watch_open(&watch, resource, &scenario_options);
        watch_absorb(&watch, checkpoint_objects(checkpoint, resource->kind), true);
        scenario_encode_watch(&watch, &bytes);
        json_decref(watch.objects);
    }
    REQUIRE(rows_check(&bytes, ALL_ROWS, &err) == 0);
    rows_decode(&bytes, ALL_ROWS, &rows);
    rows_sort_objects(&rows, ALL_ROWS);
    scenario_add(&rows, MACHINE_ROWS | ROWS(kubelet) | ROWS(grant));
    scenario_run_agent(&rows, NULL);
}

FUZZ_TARGET(checkpoint)
{
    AUTO_BUFFER struct buffer file = { 0 };
    AUTO_BROKER struct broker broker;
    struct checkpoint checkpoint;
    struct error err;

    add_checksum(input, &file);
    broker_open(&broker, (struct buffer[]){ { "this-boot", strlen("this-boot"), 0 }, file }, 2);
    checkpoint_open(&checkpoint, &broker.worker);
    if (checkpoint_check(&checkpoint, &err) < 0)
        require_reason(&err);
    else
        start_from(&checkpoint);
    json_decref(checkpoint.stored);
}
