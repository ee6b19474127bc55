# Runs on two CPUs of its own, tuned to the profile in profile.yaml. The kubelet grants such CPUs
# only under cpuManagerPolicy: static, and only to Guaranteed pods that ask for whole CPUs.
apiVersion: v1
kind: Pod
metadata:
  name: tuned-app
  namespace: default
  labels:
    tier: frontend # with "batch", cron-jobs.yaml would choose its profile
spec:
  containers:
    - name: app
      image: busybox
      command: [sleep, "86400"]
      resources:
        # Requests default to the limits, which makes the pod Guaranteed.
        limits:
          cpu: "2"
          memory: 64Mi
          power.intel.com/low-latency: "2" # as many as cpu
