/* The topology manager's policy, which an object gives as one word or as two attributes. */
#include "wattle/nrt.h"

#define POLICIES "none best-effort restricted single-numa-node"
#define SCOPES "container pod"

static const struct word {
    const char *text;
    const char *policy, *scope; /* the scope is NULL where the word gives none */
} words[] = {
    { "None", "none", NULL },
    { "BestEffort", "best-effort", NULL },
    { "BestEffortContainerLevel", "best-effort", "container" },
    { "BestEffortPodLevel", "best-effort", "pod" },
    { "Restricted", "restricted", NULL },
    { "RestrictedContainerLevel", "restricted", "container" },
    { "RestrictedPodLevel", "restricted", "pod" },
    { "SingleNUMANodeContainerLevel", "single-numa-node", "container" },
    { "SingleNUMANodePodLevel", "single-numa-node", "pod" },
};

static const struct word *find_word(const char *text)
{
    for (size_t i = 0; text && i < COUNT_OF(words); i++)
        if (text_equal(words[i].text, text))
            return &words[i];
    return NULL;
}

/* NULL for what the object leaves out or misspells. */
static struct nrt_policy from_attributes(const struct nrt *nrt)
{
    const char *policy = json_label(nrt->attributes, "topologyManagerPolicy");
    const char *scope = json_label(nrt->attributes, "topologyManagerScope");

    return (struct nrt_policy){ text_has_word(POLICIES, policy) ? policy : NULL,
                                text_has_word(SCOPES, scope) ? scope : NULL };
}

struct nrt_policy nrt_policy(const struct nrt *nrt)
{
    const struct word *listed = find_word(json_string_value(json_array_get(nrt->policies, 0)));
    struct nrt_policy found = from_attributes(nrt);

    if (!found.policy)
        found.policy = listed ? listed->policy : "none";
    if (!found.scope)
        found.scope = listed && listed->scope ? listed->scope : "container";
    return found;
}

const char *nrt_policy_word(struct nrt_policy policy)
{
    const char *scope = text_has_word(SCOPES, policy.scope) ? policy.scope : "container";

    for (const struct word *word = words; word < words + COUNT_OF(words); word++)
        if (word->scope && text_equal(word->policy, policy.policy) &&
            text_equal(word->scope, scope))
            return word->text;
    return "None";
}

int nrt_check_policy(const char *word, struct error *err)
{
    AUTO_BUFFER struct buffer known = { 0 };

    if (text_has_word(POLICIES, word) || find_word(word))
        return 0;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        buffer_join(&known, " ", words[i].text);
    return error_set(err, EINVAL, "\"%.80s\" is none of " POLICIES " %s", word, known.data);
}

bool nrt_has_policy(const struct nrt *nrt, const char *word)
{
    struct nrt_policy attributes = from_attributes(nrt), actual = nrt_policy(nrt);
    const struct word *wanted = find_word(word);

    if (!wanted)
        return text_equal(actual.policy, word);
    if (!attributes.policy && !attributes.scope && json_array_size(nrt->policies) > 0)
        return json_has_text(nrt->policies, word);
    return text_equal(actual.policy, wanted->policy) &&
           (!wanted->scope || text_equal(actual.scope, wanted->scope));
}
