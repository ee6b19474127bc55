/* What nodes report of an experiment, as {node's name: report}. */
#include "fuzz.h"
#include "wattle/model/experiment.h"

FUZZ_TARGET(measurements)
{
    static const struct experiment_spec spec = { .work.endpoint.port = 80 };
    static const struct timetable timetable = { "run", .pairs_per_round = 1, .rounds = 8 };
    AUTO_JSON json_t *reports = fuzz_document(input);
    AUTO_JSON json_t *result = experiment_result(&spec, &timetable, reports);
    double percent = json_number_value(json_at(result, "savingPercent"));

    REQUIRE(text_has_word("Saves Costs Inconclusive", json_text(result, "verdict")));
    REQUIRE(json_number_value(json_at(result, "lowPercent")) <= percent);
    REQUIRE(json_number_value(json_at(result, "highPercent")) >= percent);
}
