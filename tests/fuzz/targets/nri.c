/* The bytes that a container runtime sends to its plugin. */
#include <sys/socket.h>

#include "scenario.h"
#include "wattle/model/pod.h"
#include "workers/nri/decide.h"

enum { PIECE_BYTES = 61 }; /* so that headers arrive in parts */

static int answer_calls(struct plugin *plugin, const struct rows *view, const json_t *pods,
                        struct error *err)
{
    REQUIRE(plugin->call_count <= MAX_CALLS);
    while (plugin->call_count > 0) {
        struct cpus cpus = cpus_for_call(view, pods, &plugin->calls[0]), outside = cpus;
        cpus_subtract(&outside, &ROW_FIRST(view, pinning)->shared);
        REQUIRE(cpus_empty(&outside));
        if (plugin_answer(plugin, 0, &cpus, err) < 0)
            return -err->code;
    }
    return 0;
}

FUZZ_TARGET(nri)
{
    AUTO_FREE struct plugin *plugin = xcalloc(1, sizeof *plugin);
    AUTO_ROWS struct rows view = { 0 };
    AUTO_ROWS struct rows grants = { 0 };
    AUTO_JSON json_t *pods =
        json_pack("{s{s{ss},s{ss},s{s[{ss,s{s{ss},s{ss}}}]}}}", "u", "metadata", "uid", "u",
                  "status", "qosClass", "Guaranteed", "spec", "containers", "name", "main",
                  "resources", "requests", "cpu", "1", "limits", "cpu", "1");
    struct error err;
    char replies[4096];
    int ends[2];

    scenario_add(&view, MACHINE_ROWS);
    *ROW_ADD(&view, pinning) = (struct pinning_row){ .beside_kubelet = true, .shared = { { 15 } } };
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    AUTO_CLOSE int peer_fd = ends[1];
    REQUIRE(plugin_connect(plugin, ends[0], &err) == 0);

    for (size_t at = 0; at < input->length; at += PIECE_BYTES) {
        send(peer_fd, input->data + at, MIN(input->length - at, PIECE_BYTES), 0);
        if (plugin_receive(plugin, &err) < 0 || answer_calls(plugin, &view, pods, &err) < 0) {
            require_reason(&err);
            break;
        }
        while (recv(peer_fd, replies, sizeof replies, 0) > 0)
            continue;
    }
    add_observed_grants(&view, plugin->containers, pods, &grants);
    require_publishable(&grants, ROWS(grant));
    plugin_disconnect(plugin);
    json_decref(plugin->containers);
}
