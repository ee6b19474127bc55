apiVersion: power.intel.com/v1
kind: TimeOfDay
metadata: {name: here}
spec:
  timeZone: Asia/Tokyo
  reservedCPUs: [0]
  schedule:
    - {time: 7:00, days: [Mon], powerProfile: top, turbo: on, packagePowerLimitWatts: 50}
    - time: "20:00:30"
      pods: [{labels: {matchLabels: {}}, target: top}]
      cState: {sharedPoolCStates: {C6: true}}
---
apiVersion: power.intel.com/v1
kind: TimeOfDayCronJob
metadata: {name: job}
spec: {hour: 9, minute: 30, second: 0, timeZone: UTC, profile: top}
---
{apiVersion: power.intel.com/v1, kind: PowerProfile, metadata: {name: top}, spec: {epp: power}}
