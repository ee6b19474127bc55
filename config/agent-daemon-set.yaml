# Generated from config/chart by scripts/generate; do not edit.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: power-node-agent
  labels:
    app.kubernetes.io/name: wattle
    app.kubernetes.io/version: 0.1.0
spec:
  selector:
    matchLabels:
      name: power-node-agent-pod
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/component: agent
        app.kubernetes.io/name: wattle
        app.kubernetes.io/version: 0.1.0
        name: power-node-agent-pod
      annotations: {}
    spec:
      serviceAccountName: intel-power-node-agent
      priorityClassName: system-node-critical
      tolerations:
      - operator: Exists
      imagePullSecrets: []
      containers:
      - name: power-node-agent
        image: wattle:0.1.0
        command: [/nodeagent]
        args:
        - --log-level=info
        - --log-format=text
        - --host-root=/host
        - --originals=found
        - --metrics-token-file=/metrics-token/token
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        ports:
        - name: metrics
          containerPort: 10001
        startupProbe:
          httpGet:
            path: /healthz
            port: metrics
          periodSeconds: 1
          failureThreshold: 60
        livenessProbe:
          httpGet:
            path: /healthz
            port: metrics
          timeoutSeconds: 5
        readinessProbe:
          httpGet:
            path: /readyz
            port: metrics
          periodSeconds: 5
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add: [SETUID, SETGID, KILL, SYS_ADMIN]
            drop: [ALL]
          readOnlyRootFilesystem: true
          runAsGroup: 0
          runAsUser: 0
          seLinuxOptions:
            type: spc_t
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - name: class
          mountPath: /host/sys/class
          readOnly: true
        - name: devices
          mountPath: /host/sys/devices
          readOnly: true
        - name: cpu
          mountPath: /host/sys/devices/system/cpu
        - name: virtual
          mountPath: /host/sys/devices/virtual
        - name: platform
          mountPath: /host/sys/devices/platform
        - name: pod-resources
          mountPath: /host/var/lib/kubelet/pod-resources
          readOnly: true
        - name: cgroup
          mountPath: /host/sys/fs/cgroup
          readOnly: true
          recursiveReadOnly: IfPossible
        - name: stat
          mountPath: /host/proc/stat
          readOnly: true
        - name: meminfo
          mountPath: /host/proc/meminfo
          readOnly: true
        - name: telemetry
          mountPath: /host/var/lib/power-node-agent/pods
          readOnly: true
        - name: run
          mountPath: /run/wattle
        - name: state
          mountPath: /var/lib/wattle
        - name: metrics-token
          mountPath: /metrics-token
          readOnly: true
      volumes:
      - name: metrics-token
        secret:
          secretName: wattle-metrics
          optional: true
          defaultMode: 256
      - name: class
        hostPath:
          path: /sys/class
          type: DirectoryOrCreate
      - name: devices
        hostPath:
          path: /sys/devices
          type: Directory
      - name: cpu
        hostPath:
          path: /sys/devices/system/cpu
          type: Directory
      - name: virtual
        hostPath:
          path: /sys/devices/virtual
          type: Directory
      - name: platform
        hostPath:
          path: /sys/devices/platform
          type: DirectoryOrCreate
      - name: pod-resources
        hostPath:
          path: /var/lib/kubelet/pod-resources
          type: Directory
      - name: cgroup
        hostPath:
          path: /sys/fs/cgroup
          type: Directory
      - name: stat
        hostPath:
          path: /proc/stat
          type: File
      - name: meminfo
        hostPath:
          path: /proc/meminfo
          type: File
      - name: telemetry
        hostPath:
          path: /var/lib/power-node-agent/pods
          type: DirectoryOrCreate
      - name: run
        hostPath:
          path: /run/wattle
          type: DirectoryOrCreate
      - name: state
        hostPath:
          path: /var/lib/wattle
          type: DirectoryOrCreate
