/* The checks that need no machine, and selectors. */
#include "unit.h"
#include "wattle/kube/selector.h"
#include "wattle/model/model.h"
#include "wattle/model/pod.h"

static const struct {
    enum kind kind;
    const char *spec, *cause;
} specs[] = {
    { KIND_PROFILE, "{name: a, min: 0, max: '2400', epp: '', cpuCapacity: 75%}", NULL },
    { KIND_PROFILE, "{max: 2400000}",
      "spec.max: 2400000 MHz is beyond any CPU; this field is in MHz, not kHz: did you mean "
      "2400?" },
    { KIND_PROFILE, "{max: 2.4}", "did you mean \"2.4GHz\"?" },
    { KIND_PROFILE, "{max: -5}", "spec.max: expected MHz" },
    { KIND_PROFILE, "{max: 120%}", "above 100%" },
    { KIND_PROFILE, "{min: 3GHz, max: 2000}", "spec: min 3000 MHz is above max 2000 MHz" },
    { KIND_PROFILE, "{epp: fastest}", "spec.epp: \"fastest\" is not" },
    { KIND_PROFILE, "{maximum: 2000}",
      "spec.maximum: unknown field; the known ones are name, shared, min, max" },
    { KIND_PROFILE, "{shared: 'true'}", "spec.shared: expected true or false" },
    { KIND_PROFILE, "{cstates: {names: {C6: no}, maxLatencyUs: 5}}", "not both" },
    { KIND_WORKLOAD,
      "{reservedCPUs: [0, 0, {cores: [1]}, {cores: []}], workloadNodes: {containers: []}}", NULL },
    { KIND_WORKLOAD, "{reservedCPUs: [0-1]}", "spec.reservedCPUs[0]: expected a CPU's number" },
    { KIND_WORKLOAD, "{reservedCPUs: [1, {cores: [1], powerProfile: a}]}",
      "[1]: CPU 1 is in an earlier group" },
    { KIND_CSTATES, "{individualCoreCStates: {}, sharedPoolCStates: null}", NULL },
    { KIND_CSTATES, "{individualCoreCStates: {2-5: {C6: no}}}",
      "individualCoreCStates.2-5: the key must be" },
    { KIND_UNCORE, "{dieSelector: []}", NULL },
    { KIND_UNCORE, "{sysMin: 1200, sysMax: 2400}",
      "spec.sysMin: 1200 kHz is below any uncore clock" },
    { KIND_UNCORE, "{dieSelector: [{package: 0, min: 1200000}]}",
      "spec.dieSelector[0].max: missing" },
    { KIND_TIME_OF_DAY,
      "{timeZone: Europe/Dublin, schedule: [{time: 9:00, days: [sat, Sunday]}, {time: 23:59:59}]}",
      NULL },
    { KIND_TIME_OF_DAY, "{schedule: [{time: 24:00}]}", "spec.schedule[0].time: \"24:00\" is not" },
    { KIND_TIME_OF_DAY, "{schedule: [{time: 9:5}]}", "is not HH:MM" },
    { KIND_TIME_OF_DAY, "{schedule: [{time: 9:00pm}]}", "is not HH:MM" },
    { KIND_TIME_OF_DAY, "{schedule: [{time: 9:00, days: [T]}]}", "days[0]: \"T\" is not" },
    { KIND_TIME_OF_DAY, "{timeZone: Mars/Olympus, schedule: []}", "unknown time zone" },
    { KIND_TIME_OF_DAY, "{timeZone: Europe, schedule: []}", "unknown time zone" },
    { KIND_TIME_OF_DAY, "{timeZone: ../zoneinfo/UTC, schedule: []}", "unknown time zone" },
    { KIND_CRON_JOB, "{hour: 7, minute: 60, timeZone: UTC}", "spec.minute: 60 is outside 0-59" },
    { KIND_CONFIG, "{powerNodeSelector: {edge: true}}",
      "powerNodeSelector.edge: expected text (put it in quotes)" },
    { KIND_CONFIG,
      "{nodeStrategies: [{nodeSelector: {matchExpressions: [{key: a, operator: In}]}}]}",
      "In takes at least one value" },
};

TEST_CASES(a_spec_passes_or_its_error_names_the_field, COUNT_OF(specs))
{
    AUTO_JSON json_t *json =
        json_pack("{ss,so}", "file", "policy.yaml", "spec", parse(specs[_i].spec));
    struct object object = object_wrap(specs[_i].kind, json);
    struct error err;

    int result = model_check(&object, &err);
    ck_assert_msg((result < 0) == (specs[_i].cause != NULL), "%s: %s", specs[_i].spec, err.text);
    if (specs[_i].cause)
        assert_contains(err.text, specs[_i].cause);
}
END_TEST

TEST(unknown_fields_pass_from_an_api_server)
{
    AUTO_JSON json_t *json = parse("{spec: {max: 2000, fromALaterRelease: 1}}");
    struct object object = object_wrap(KIND_PROFILE, json);
    struct error err;
    ck_assert_int_eq(model_check(&object, &err), 0);
}
END_TEST

#define EXPRESSION(text) "{matchExpressions: [{" text "}]}"

static const struct {
    const char *selector;
    bool matches;
} selectors[] = {
    { "{matchLabels: {absent: null}}", false },
    { "{matchLabels: {blank: null}}", true },
    { "{}", true },
    { "{matchLabels: {example.org/tier: edge}}", true },
    { "{matchLabels: {example.org/tier: edge, rack: '8'}}", false },
    { EXPRESSION("key: rack, operator: In, values: ['6', '7']"), true },
    { EXPRESSION("key: rack, operator: NotIn, values: ['7']"), false },
    { EXPRESSION("key: absent, operator: NotIn, values: ['7']"), true },
    { EXPRESSION("key: absent, operator: Exists"), false },
    { EXPRESSION("key: absent, operator: DoesNotExist"), true },
};

TEST_CASES(selectors_match_as_in_kubernetes, COUNT_OF(selectors))
{
    AUTO_JSON json_t *labels = parse("{blank: '', example.org/tier: edge, rack: '7'}");
    AUTO_JSON json_t *selector = parse(selectors[_i].selector);
    AUTO_JSON json_t *grouped = labels_grouped(labels, "edge");

    ck_assert(selector_matches(selector, labels) == selectors[_i].matches);
    ck_assert(selector_matches(selector, grouped) == selectors[_i].matches);
    ck_assert_uint_eq(json_object_size(json_object_get(grouped, "")), 2);
}
END_TEST

TEST(requests_of_custom_devices_that_overflow_their_sum_are_refused)
{
    AUTO_JSON json_t *devices = parse("[a, b]");
    AUTO_JSON json_t *container =
        parse("{resources: {requests: {a: 9P, b: 9P, cpu: '1', power.intel.com/p: '1'}}}");
    struct profile_request request = { .container = container, .name = "main", .profile = "p" };
    const char *reason;
    struct error err;

    ck_assert_int_eq(profile_request_check(&request, NULL, &reason, &err), 1);
    ck_assert_int_eq(profile_request_check(&request, devices, &reason, &err), 0);
}
END_TEST
