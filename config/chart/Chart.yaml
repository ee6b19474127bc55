apiVersion: v2
name: wattle
description: CPU power manager for Kubernetes
version: 0.1.0
appVersion: 0.1.0
# For ValidatingAdmissionPolicy, and tokens that name their pod's node.
kubeVersion: ">=1.30.0-0"
