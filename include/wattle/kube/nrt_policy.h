/* The topology manager's policy, as the kubelet and a NodeResourceTopology object spell it. */
#pragma once

#include "wattle/base/error.h"

#define FINGERPRINT_ANNOTATION "topology.node.k8s.io/fingerprint"

#define NRT_POLICIES "none best-effort restricted single-numa-node"
#define NRT_SCOPES "container pod"

/* In the kubelet's words, such as single-numa-node and pod. */
struct nrt_policy {
    const char *policy, *scope;
};

/* What a word of topologyPolicies means, or NULL. The scope is NULL where the word gives none. */
const struct nrt_policy *nrt_policy_of_word(const char *word);

/* The word for a policy in topologyPolicies. */
const char *nrt_policy_word(struct nrt_policy policy);

/* Takes the kubelet's word for a policy, or one that topologyPolicies may hold. */
int nrt_check_policy(const char *word, struct error *err);
