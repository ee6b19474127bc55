/* The topology manager's policy, which an object gives as one word or as two attributes. */
#include "nrt.h"

/* NULL for what the object leaves out or misspells. */
static struct nrt_policy from_attributes(const struct nrt *nrt)
{
    const char *policy = json_label(nrt->attributes, "topologyManagerPolicy");
    const char *scope = json_label(nrt->attributes, "topologyManagerScope");

    return (struct nrt_policy){ text_has_word(NRT_POLICIES, policy) ? policy : NULL,
                                text_has_word(NRT_SCOPES, scope) ? scope : NULL };
}

struct nrt_policy nrt_policy(const struct nrt *nrt)
{
    const struct nrt_policy *listed =
        nrt_policy_of_word(json_string_value(json_array_get(nrt->policies, 0)));
    struct nrt_policy found = from_attributes(nrt);

    if (!found.policy)
        found.policy = listed ? listed->policy : "none";
    if (!found.scope)
        found.scope = listed && listed->scope ? listed->scope : "container";
    return found;
}

bool nrt_has_policy(const struct nrt *nrt, const char *word)
{
    struct nrt_policy attributes = from_attributes(nrt), actual = nrt_policy(nrt);
    const struct nrt_policy *wanted = nrt_policy_of_word(word);

    if (!wanted)
        return text_equal(actual.policy, word);
    if (!attributes.policy && !attributes.scope && json_array_size(nrt->policies) > 0)
        return json_has_text(nrt->policies, word);
    return text_equal(actual.policy, wanted->policy) &&
           (!wanted->scope || text_equal(actual.scope, wanted->scope));
}
