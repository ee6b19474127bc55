/* A file of manifests, through the agent's reconcilers and the planner, and then the operator's. */
#include "scenario.h"
#include "wattle/model/manifest.h"

/* JSON is YAML, so what was read must read the same once it has been written out. */
static void require_round_trip(json_t *objects)
{
    AUTO_FREE char *text = json_compact(objects);
    AUTO_JSON json_t *again = fuzz_document(&(struct buffer){ text, strlen(text), 0 });

    REQUIRE(!again || json_equal(again, objects));
}

FUZZ_TARGET(manifests)
{
    AUTO_CLOSE int fd = fuzz_file(input);
    AUTO_ROWS struct rows rows = { 0 };
    json_t *objects = NULL;
    struct error err;

    if (manifest_read(fd, "input.yaml", &objects, &err) < 0) {
        require_reason(&err);
        REQUIRE(text_after(err.text, "input.yaml: "));
        return;
    }
    AUTO_JSON json_t *files = json_pack("{so}", "input.yaml", objects);
    REQUIRE(!json_deeper_than(objects, MAX_NESTING + 1));
    require_round_trip(objects);

    manifest_assemble(files, &scenario_options, &rows);
    scenario_add(&rows, ~(POLICY_OBJECTS | OBJECTS(NODE)));
    scenario_run_agent(&rows, NULL);
    scenario_reconcile(&operator_daemon, &rows, NULL);
}
