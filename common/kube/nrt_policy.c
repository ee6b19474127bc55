#include "wattle/kube/nrt_policy.h"

#include "wattle/base/text.h"

static const struct word {
    const char *text;
    struct nrt_policy meaning;
} words[] = {
    { "None", { "none", NULL } },
    { "BestEffort", { "best-effort", NULL } },
    { "BestEffortContainerLevel", { "best-effort", "container" } },
    { "BestEffortPodLevel", { "best-effort", "pod" } },
    { "Restricted", { "restricted", NULL } },
    { "RestrictedContainerLevel", { "restricted", "container" } },
    { "RestrictedPodLevel", { "restricted", "pod" } },
    { "SingleNUMANodeContainerLevel", { "single-numa-node", "container" } },
    { "SingleNUMANodePodLevel", { "single-numa-node", "pod" } },
};

const struct nrt_policy *nrt_policy_of_word(const char *word)
{
    for (size_t i = 0; word && i < COUNT_OF(words); i++)
        if (text_equal(words[i].text, word))
            return &words[i].meaning;
    return NULL;
}

const char *nrt_policy_word(struct nrt_policy policy)
{
    const char *scope = text_has_word(NRT_SCOPES, policy.scope) ? policy.scope : "container";

    for (const struct word *word = words; word < words + COUNT_OF(words); word++)
        if (word->meaning.scope && text_equal(word->meaning.policy, policy.policy) &&
            text_equal(word->meaning.scope, scope))
            return word->text;
    return "None";
}

int nrt_check_policy(const char *word, struct error *err)
{
    AUTO_BUFFER struct buffer known = { 0 };

    if (text_has_word(NRT_POLICIES, word) || nrt_policy_of_word(word))
        return 0;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        buffer_join(&known, " ", words[i].text);
    return error_set(err, EINVAL, "\"%.80s\" is none of " NRT_POLICIES " %s", word, known.data);
}
