/* {selector, labels} */
#include "wattle/kube/selector.h"

#include "fuzz.h"

static const char *opposite_of(const char *operation)
{
    static const char *const pairs[] = { "In", "NotIn", "Exists", "DoesNotExist" };

    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (text_equal(pairs[i], operation))
            return pairs[i ^ 1];
    fuzz_fail(__FILE__, __LINE__, "only the four operators are accepted");
}

static bool meets(json_t *requirement, const json_t *labels)
{
    AUTO_JSON json_t *alone = json_pack("{s[O]}", "matchExpressions", requirement);
    return selector_matches(alone, labels);
}

FUZZ_TARGET(selector)
{
    AUTO_JSON json_t *document = fuzz_document(input);
    const json_t *labels = json_at(document, "labels");
    struct decoder decoder = { 0 };
    json_t *selector;

    if (decode_selector(json_at(document, "selector"), (void *)&selector, &decoder) < 0) {
        require_reason(&decoder.err);
        return;
    }

    bool all = labels_match(json_at(selector, "matchLabels"), labels);
    JSON_EACH (json_at(selector, "matchExpressions"), requirement) {
        AUTO_JSON json_t *opposite = json_copy(requirement);
        json_object_set_new(opposite, "operator",
                            json_string(opposite_of(json_text(requirement, "operator"))));
        REQUIRE(meets(requirement, labels) != meets(opposite, labels));
        all &= meets(requirement, labels);
    }
    REQUIRE(selector_matches(selector, labels) == all);
}
