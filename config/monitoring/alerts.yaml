# Prometheus alert rules. They expect the labels `job` and `node` as scrape.yaml and the chart's
# PodMonitor give them.
groups:
  - name: wattle
    rules:
      - alert: WattleDown
        expr: up{job=~"wattle-(agent|operator)"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} on {{ $labels.node }} does not answer."
          runbook: Look at its pod's state and log. If it runs, check that Prometheus may reach its port.

      - alert: WattleOperatorMissing
        expr: absent(up{job="wattle-operator"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Prometheus knows of no operator, so the objects' status may be stale.
          runbook: Describe the Deployment wattle-operator. Without Kubernetes, remove this rule.

      - alert: WattleNotReady
        expr: wattle_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} on {{ $labels.node }} is not ready."
          runbook: Its /readyz gives the reason. On an agent, `wattle status` lists the controls that failed.

      - alert: WattleWorkerRestarting
        expr: increase(wattle_worker_restarts_total[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "Worker {{ $labels.worker }} of {{ $labels.job }} on {{ $labels.node }} keeps restarting."
          runbook: The supervisor's log says how it ended. After signal 9, check the pod's memory limit.

      # One alert for all nodes, since one bad object reaches them all. Pods' errors do not count.
      - alert: WattleObjectErrors
        expr: count by (worker) (wattle_reconcile_errors{job="wattle-agent"} > 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Worker {{ $labels.worker }} finds errors in power objects on {{ $value }} node(s)."
          runbook: Run `kubectl -n intel-power get power -o wide`, which shows each object's errors.

      # A contested control leaves that state for a moment at each repair.
      - alert: WattleControlsContested
        expr: max_over_time(wattle_controls{state="contested"}[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Something else keeps changing the CPU settings of {{ $labels.node }}."
          runbook: Stop TuneD, power-profiles-daemon or KPM there. `wattle status` names the controls.

      - alert: WattleControlsHeld
        expr: wattle_controls{state="held"} > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "The kernel of {{ $labels.node }} holds {{ $value }} control(s) away from the plan."
          runbook: Check cooling, firmware caps and whether turbo is off. `wattle status` names the controls.

      - alert: WattlePowerLimitExceeded
        expr: rate(wattle_package_energy_joules_total[5m]) / wattle_package_power_limit_watts > 1.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Package {{ $labels.package }} of {{ $labels.node }} draws {{ $value | humanizePercentage }} of its limit."
          runbook: The limit may be below what the package can reach. Compare it with the idle watts in `wattle top`.

      - alert: WattleBudgetExceeded
        expr: max by (budget) (wattle_budget_charged_watts - wattle_budget_watts) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The limits in budget {{ $labels.budget }} may add up to {{ $value }} W too much."
          runbook: Run `kubectl -n intel-power get powerbudgets -o wide`, which gives the cause.

      - alert: WattleBudgetUnconfirmed
        expr: max by (budget) (wattle_budget_unconfirmed_nodes) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} node(s) of budget {{ $labels.budget }} have confirmed no limit."
          runbook: Find them with `kubectl wattle status`. Add one to spec.releasedNodes only if it is off.

      - alert: WattleBudgetShort
        expr: max by (budget) (wattle_budget_wanted_watts > wattle_budget_watts and wattle_budget_used_watts > 0.9 * wattle_budget_watts)
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "The nodes of budget {{ $labels.budget }} are held back, and want {{ $value }} W."
          runbook: Move load away, or raise spec.watts if the supply allows it.
