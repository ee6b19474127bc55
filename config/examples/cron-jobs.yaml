# Slows pods labelled tier=batch by day and speeds them up at night, on every managed node. It acts
# on pods that hold CPUs of their own and ask for a profile, as pod.yaml does. Other pods run in
# the shared pool, which time-of-day.yaml schedules.
# Jobs come in pairs, because a setting stays until another job changes it.
apiVersion: power.intel.com/v1
kind: TimeOfDayCronJob
metadata:
  name: batch-by-day
  namespace: intel-power
spec:
  hour: 7
  minute: 0
  days: [Mon, Tue, Wed, Thu, Fri]
  timeZone: Europe/Dublin
  profile: "" # required; empty leaves the shared pool alone
  pods:
    - labels:
        matchLabels:
          tier: batch
      target: balance-power
---
apiVersion: power.intel.com/v1
kind: TimeOfDayCronJob
metadata:
  name: batch-by-night
  namespace: intel-power
spec:
  hour: 20
  minute: 0
  timeZone: Europe/Dublin
  profile: ""
  pods:
    - labels:
        matchLabels:
          tier: batch
      target: performance
