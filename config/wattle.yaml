# Generated from config/chart by scripts/manifest; do not edit. See docs/install.md.
# The namespace and the CRDs are left out, so that `kubectl delete -f` keeps your objects.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wattle-agent
  namespace: "intel-power"
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wattle-operator
  namespace: "intel-power"
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: wattle-agent-template
  namespace: "intel-power"
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
data:
  power-node-agent-ds.yaml: |
    apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: power-node-agent
      labels:
        app.kubernetes.io/name: wattle
        app.kubernetes.io/version: 0.1.0
    spec:
      # KPM's, because a selector cannot change and this replaces KPM's DaemonSet in place.
      selector:
        matchLabels: {name: power-node-agent-pod}
      updateStrategy:
        rollingUpdate: {maxUnavailable: "10%"}
      template:
        metadata:
          labels:
            app.kubernetes.io/component: agent
            app.kubernetes.io/name: wattle
            app.kubernetes.io/version: 0.1.0
            name: power-node-agent-pod
          annotations: {}
        spec:
          serviceAccountName: wattle-agent
          priorityClassName: "system-node-critical"
          tolerations: [{"operator":"Exists"}]
          imagePullSecrets: []
          containers:
            - name: power-node-agent
              image: "wattle:0.1.0"
              imagePullPolicy: IfNotPresent
              command: [/nodeagent]
              args:
                - --namespace=intel-power
                - --log-level=info
                - --log-format=text
                - --host-root=/host
                - --originals=found
                - --metrics-token-file=/metrics-token/token
              env:
                - name: NODE_NAME
                  valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
              ports:
                - {name: metrics, containerPort: 10001}
              startupProbe:
                httpGet: {path: /healthz, port: metrics}
                periodSeconds: 1
                failureThreshold: 60
              livenessProbe:
                httpGet: {path: /healthz, port: metrics}
                timeoutSeconds: 5
              readinessProbe:
                httpGet: {path: /readyz, port: metrics}
                periodSeconds: 5
                timeoutSeconds: 5
              resources: {"requests":{"cpu":"10m","memory":"32Mi"}}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  add:
                  - SETUID
                  - SETGID
                  - KILL
                  - SYS_ADMIN
                  drop:
                  - ALL
                readOnlyRootFilesystem: true
                runAsGroup: 0
                runAsUser: 0
                seLinuxOptions:
                  type: spc_t
                seccompProfile:
                  type: RuntimeDefault
              volumeMounts:
                # Not at /sys, which the container runtime protects by path.
                - {name: class, mountPath: /host/sys/class, readOnly: true}
                - {name: devices, mountPath: /host/sys/devices, readOnly: true}
                - {name: cpu, mountPath: /host/sys/devices/system/cpu}
                - {name: virtual, mountPath: /host/sys/devices/virtual}
                - {name: platform, mountPath: /host/sys/devices/platform}
                - {name: pod-resources, mountPath: /host/var/lib/kubelet/pod-resources, readOnly: true}
                - {name: cgroup, mountPath: /host/sys/fs/cgroup, readOnly: true, recursiveReadOnly: IfPossible}
                - {name: stat, mountPath: /host/proc/stat, readOnly: true}
                - {name: meminfo, mountPath: /host/proc/meminfo, readOnly: true}
                - {name: telemetry, mountPath: /host/var/lib/power-node-agent/pods, readOnly: true}
                - {name: run, mountPath: /run/wattle}
                - {name: state, mountPath: /var/lib/wattle}
                - {name: metrics-token, mountPath: /metrics-token, readOnly: true}
          volumes:
            # While the Secret is missing, no scrape gets the series that name pods. Only root may read it.
            - name: metrics-token
              secret: {secretName: "wattle-metrics", optional: true, defaultMode: 256}
            - name: class
              hostPath: {path: "/sys/class", type: DirectoryOrCreate}
            - name: devices
              hostPath: {path: "/sys/devices", type: Directory}
            - name: cpu
              hostPath: {path: "/sys/devices/system/cpu", type: Directory}
            - name: virtual
              hostPath: {path: "/sys/devices/virtual", type: Directory}
            - name: platform
              hostPath: {path: "/sys/devices/platform", type: DirectoryOrCreate}
            - name: pod-resources
              hostPath: {path: "/var/lib/kubelet/pod-resources", type: Directory}
            - name: cgroup
              hostPath: {path: "/sys/fs/cgroup", type: Directory}
            - name: stat
              hostPath: {path: "/proc/stat", type: File}
            - name: meminfo
              hostPath: {path: "/proc/meminfo", type: File}
            - name: telemetry
              hostPath: {path: "/var/lib/power-node-agent/pods", type: DirectoryOrCreate}
            - name: run
              hostPath: {path: "/run/wattle", type: DirectoryOrCreate}
            - name: state
              hostPath: {path: "/var/lib/wattle", type: DirectoryOrCreate}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wattle-agent
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [topology.node.k8s.io, topology.crane.io]
    resources: [noderesourcetopologies]
    verbs: [list, watch, create, patch, delete]
  # Where owner references are policed, making the Node such an object's owner takes this.
  - apiGroups: [""]
    resources: [nodes/finalizers]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wattle-operator
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
rules:
  # In every namespace, to tell those who put an object in the wrong one.
  - apiGroups: [power.intel.com]
    resources: [powerconfigs, powerprofiles, powerworkloads, cstates, uncores, timeofdays, timeofdaycronjobs, powerexperiments, powerbudgets]
    verbs: [list, watch]
  - apiGroups: [power.intel.com]
    resources: [powerconfigs/status, powerprofiles/status, powerworkloads/status, cstates/status, uncores/status, timeofdays/status, timeofdaycronjobs/status, powerexperiments/status, powerbudgets/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [wattle]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wattle-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [power.intel.com]
    resources: [powerconfigs, powerprofiles, powerworkloads, cstates, uncores, timeofdays, timeofdaycronjobs, powerexperiments, powerbudgets, powernodes, powershares, powerpods]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wattle-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [power.intel.com]
    resources: [powerconfigs, powerprofiles, powerworkloads, cstates, uncores, timeofdays, timeofdaycronjobs, powerexperiments, powerbudgets]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wattle-agent
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: wattle-agent}
subjects:
  - {kind: ServiceAccount, name: wattle-agent, namespace: "intel-power"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wattle-operator
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: wattle-operator}
subjects:
  - {kind: ServiceAccount, name: wattle-operator, namespace: "intel-power"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wattle-agent
  namespace: "intel-power"
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [power.intel.com]
    resources: [powerconfigs, powerprofiles, powerworkloads, cstates, uncores, timeofdays, timeofdaycronjobs, powerexperiments, powerbudgets, powernodes, powershares]
    verbs: [list, watch]
  - apiGroups: [power.intel.com]
    resources: [powernodes, powernodes/status, powershares/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wattle-operator
  namespace: "intel-power"
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [power.intel.com]
    resources: [powernodes, powershares]
    verbs: [list, watch]
  - apiGroups: [power.intel.com]
    resources: [powernodes, powershares, powerprofiles, powerworkloads, timeofdaycronjobs]
    verbs: [create, patch, delete]
  # To say that a node's agent is gone, which that agent cannot.
  - apiGroups: [power.intel.com]
    resources: [powernodes/status]
    verbs: [patch]
  # The agents' pods, to tell whether each node's report is still to be believed.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # RBAC cannot confine `create` to a name.
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [create]
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [power-node-agent]
    verbs: [list, watch, update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [power-operator-6846766c]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [wattle-webhook-tls]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wattle-agent
  namespace: "intel-power"
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: wattle-agent}
subjects:
  - {kind: ServiceAccount, name: wattle-agent, namespace: "intel-power"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wattle-operator
  namespace: "intel-power"
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: wattle-operator}
subjects:
  - {kind: ServiceAccount, name: wattle-operator, namespace: "intel-power"}
---
apiVersion: v1
kind: Service
metadata:
  name: wattle-webhook
  namespace: "intel-power"
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
spec:
  selector:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/component: operator
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wattle-operator
  namespace: "intel-power"
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: wattle
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/name: wattle
        app.kubernetes.io/version: 0.1.0
      annotations:
        # The operator reads the template only when it starts.
        checksum/agent-template: "4079f8bc95c6cec8213d44a67b84a459960eef7af1f098af0f6792bd4cf1b74e"
    spec:
      serviceAccountName: wattle-operator
      imagePullSecrets: []
      nodeSelector: {}
      tolerations: []
      affinity: {}
      containers:
        - name: manager
          image: "wattle:0.1.0"
          imagePullPolicy: IfNotPresent
          command: [/manager]
          args:
            - --namespace=intel-power
            - --log-level=info
            - --log-format=text
            - --enable-leader-election
            - --webhook-addr=:9443
            - --webhook-service=wattle-webhook
            - --webhook-koordinator=false
            - --webhook-nodes=false
            - --config-namespace=koordinator-system
            - --slo-config-name=slo-controller-config
            - --watch-slo-config=false
            - --node-strategy-name-need-check=false
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: webhook, containerPort: 9443}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {"requests":{"cpu":"10m","memory":"32Mi"}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - {name: run, mountPath: /run/wattle}
            - {name: agent-template, mountPath: /power-manifests, readOnly: true}
      volumes:
        - name: run
          emptyDir: {medium: Memory}
        - name: agent-template
          configMap: {name: wattle-agent-template}
---
# No hook sees a deletion or a subresource, and a request that gets no answer is let through.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: wattle
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
webhooks:
  - name: policy.power.intel.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {name: wattle-webhook, namespace: "intel-power", path: /validate-power}
    rules:
      - apiGroups: [power.intel.com]
        apiVersions: [v1]
        resources: [powerconfigs, powerprofiles, powerworkloads, cstates, uncores, timeofdays, timeofdaycronjobs, powerexperiments, powerbudgets]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: is-not-the-operator
        expression: >-
          request.userInfo.username !=
          'system:serviceaccount:intel-power:wattle-operator'
  # Only ever warns.
  - name: pods.power.intel.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {name: wattle-webhook, namespace: "intel-power", path: /validate-power}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
    matchConditions:
      - name: asks-for-a-profile
        expression: >-
          (object.spec.containers + object.spec.?initContainers.orValue([])).exists(container,
            container.?resources.?limits.orValue({}).exists(name,
              name.startsWith('power.intel.com/')))
---
# RBAC grants all agents the same rights. This narrows each to the node that its token names.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: wattle-agent
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [nodes/status, events]
        operations: [CREATE, UPDATE]
      - apiGroups: [power.intel.com]
        apiVersions: ["*"]
        resources: [powernodes, powernodes/status, powershares/status]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: is-agent
      expression: >-
        request.userInfo.username == 'system:serviceaccount:intel-power:wattle-agent'
  variables:
    - name: node
      expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([''])[0]
    - name: kind
      expression: request.kind.kind
    # Untyped, because they are of several kinds and their fields are compared by name.
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
  validations:
    - message: the token is not bound to a pod on a node
      reason: Forbidden
      expression: variables.node != ''
    - message: an agent may write only its own node's objects
      reason: Forbidden
      expression: variables.kind == 'Event' || request.name == variables.node
    - message: an agent may report only on pods, and in its own node's name
      reason: Forbidden
      expression: >-
        variables.kind != 'Event' ||
        (variables.new.?involvedObject.?kind.orValue('') == 'Pod' &&
         variables.new.?source.?component.orValue('') == 'wattle' &&
         variables.new.?source.?host.orValue('') == variables.node &&
         variables.new.?reportingComponent.orValue('') in ['', 'wattle'] &&
         variables.new.?reportingInstance.orValue('') in ['', variables.node])
    # A write to a Node's status can change its labels too.
    - message: an agent may not change metadata
      reason: Forbidden
      expression: >-
        variables.kind == 'Event' ||
        [variables.new.metadata, variables.old.metadata].all(side, side.all(field,
          field in ['generation', 'managedFields', 'resourceVersion'] ||
          variables.new.metadata[?field] == variables.old.metadata[?field]))
    - message: of a Node, an agent may change only the power.intel.com and the reclaimed resources
      reason: Forbidden
      expression: >-
        variables.kind != 'Node' ||
        [variables.new.status, variables.old.status].all(side, side.all(field,
          field in ['capacity', 'allocatable']
            ? side[field].all(name, name.startsWith('power.intel.com/') ||
                name in ['resource.katalyst.kubewharf.io/reclaimed_millicpu',
                         'resource.katalyst.kubewharf.io/reclaimed_memory'] ||
                variables.new.status[?field][?name] == variables.old.status[?field][?name])
            : variables.new.status[?field] == variables.old.status[?field]))
---
# An agent may write the NodeResourceTopology of the node that its token names, and no other.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: wattle-agent-topology
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [topology.node.k8s.io, topology.crane.io]
        apiVersions: ["*"]
        resources: [noderesourcetopologies]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: is-agent
      expression: >-
        request.userInfo.username == 'system:serviceaccount:intel-power:wattle-agent'
  validations:
    - message: an agent may write only its own node's objects
      reason: Forbidden
      expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) ==
        [request.name]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: wattle-agent
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: wattle-agent
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: wattle-agent-topology
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: wattle-agent-topology
  validationActions: [Deny]
