# For `promtool test rules`. A series has a value a minute.
rule_files: [../../config/monitoring/alerts.yaml]
tests:
  - name: an upgrade is no outage
    interval: 1m
    input_series:
      - {series: 'up{job="wattle-agent", node="a"}', values: 0x20}
      - {series: 'up{job="wattle-agent", node="b"}', values: 1x7 0x4 1x8}
      - {series: 'up{job="other"}', values: 0x20}
    alert_rule_test:
      - {alertname: WattleDown, eval_time: 9m}
      - alertname: WattleDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: wattle-agent, node: a, severity: warning}
            exp_annotations:
              summary: wattle-agent on a does not answer.
              runbook: Look at its pod's state and log. If it runs, check that Prometheus may reach its port.

  - name: the operator's pod goes
    interval: 1m
    input_series:
      - {series: 'up{job="wattle-operator"}', values: 1x5 stale}
    alert_rule_test:
      - {alertname: WattleOperatorMissing, eval_time: 20m}
      - alertname: WattleOperatorMissing
        eval_time: 22m
        exp_alerts:
          - exp_labels: {job: wattle-operator, severity: warning}
            exp_annotations:
              summary: Prometheus knows of no operator, so the objects' status may be stale.
              runbook: Describe the Deployment wattle-operator. Without Kubernetes, remove this rule.

  - name: a slow start is no fault
    interval: 1m
    input_series:
      - {series: 'wattle_ready{job="wattle-agent", node="a"}', values: 0x20}
      - {series: 'wattle_ready{job="wattle-agent", node="b"}', values: 0x5 1x15}
    alert_rule_test:
      - {alertname: WattleNotReady, eval_time: 5m}
      - alertname: WattleNotReady
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: wattle-agent, node: a, severity: warning}
            exp_annotations:
              summary: wattle-agent on a is not ready.
              runbook: Its /readyz gives the reason. On an agent, `wattle status` lists the controls that failed.

  - name: one restart, or old ones, do not count
    interval: 1m
    input_series:
      - {series: 'wattle_worker_restarts_total{job="wattle-agent", node="a", worker="api"}', values: 0x15 1+1x10}
      - {series: 'wattle_worker_restarts_total{job="wattle-agent", node="b", worker="api"}', values: 9x17 10x10}
    alert_rule_test:
      - {alertname: WattleWorkerRestarting, eval_time: 16m}
      - alertname: WattleWorkerRestarting
        eval_time: 21m
        exp_alerts:
          - exp_labels: {job: wattle-agent, node: a, worker: api, severity: warning}
            exp_annotations:
              summary: Worker api of wattle-agent on a keeps restarting.
              runbook: The supervisor's log says how it ended. After signal 9, check the pod's memory limit.

  - name: two nodes make one alert
    interval: 1m
    input_series:
      - {series: 'wattle_reconcile_errors{job="wattle-agent", node="a", worker="profile"}', values: 3x20}
      - {series: 'wattle_reconcile_errors{job="wattle-agent", node="b", worker="profile"}', values: 1x20}
      - {series: 'wattle_reconcile_errors{job="wattle-agent", node="a", worker="pod"}', values: 0x20}
    alert_rule_test:
      - {alertname: WattleObjectErrors, eval_time: 14m}
      - alertname: WattleObjectErrors
        eval_time: 16m
        exp_alerts:
          - exp_labels: {worker: profile, severity: warning}
            exp_annotations:
              summary: Worker profile finds errors in power objects on 2 node(s).
              runbook: Run `kubectl -n intel-power get power -o wide`, which shows each object's errors.

  - name: repairs do not hide a fight, and a short one passes
    interval: 1m
    input_series:
      - {series: 'wattle_controls{job="wattle-agent", node="a", state="contested"}', values: 4x4 0 4x4 0 4x4 0}
      - {series: 'wattle_controls{job="wattle-agent", node="b", state="contested"}', values: 4 4 0x20}
    alert_rule_test:
      - {alertname: WattleControlsContested, eval_time: 14m}
      - alertname: WattleControlsContested
        eval_time: 17m
        exp_alerts:
          - exp_labels: {job: wattle-agent, node: a, state: contested, severity: warning}
            exp_annotations:
              summary: Something else keeps changing the CPU settings of a.
              runbook: Stop TuneD, power-profiles-daemon or KPM there. `wattle status` names the controls.

  - name: a passing cap is no fault
    interval: 1m
    input_series:
      - {series: 'wattle_controls{job="wattle-agent", node="a", state="held"}', values: 8x40}
      - {series: 'wattle_controls{job="wattle-agent", node="b", state="held"}', values: 8x20 0x20}
    alert_rule_test:
      - {alertname: WattleControlsHeld, eval_time: 20m}
      - alertname: WattleControlsHeld
        eval_time: 31m
        exp_alerts:
          - exp_labels: {job: wattle-agent, node: a, state: held, severity: info}
            exp_annotations:
              summary: The kernel of a holds 8 control(s) away from the plan.
              runbook: Check cooling, firmware caps and whether turbo is off. `wattle status` names the controls.

  - name: a package at its limit, or without one, is in order
    interval: 1m
    input_series:
      - {series: 'wattle_package_energy_joules_total{job="wattle-agent", node="a", package="0"}', values: 0+7200x30}
      - {series: 'wattle_package_power_limit_watts{job="wattle-agent", node="a", package="0"}', values: 100x30}
      - {series: 'wattle_package_energy_joules_total{job="wattle-agent", node="a", package="1"}', values: 0+6060x30}
      - {series: 'wattle_package_power_limit_watts{job="wattle-agent", node="a", package="1"}', values: 100x30}
      - {series: 'wattle_package_energy_joules_total{job="wattle-agent", node="b", package="0"}', values: 0+9000x30}
    alert_rule_test:
      - {alertname: WattlePowerLimitExceeded, eval_time: 15m}
      - alertname: WattlePowerLimitExceeded
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: wattle-agent, node: a, package: "0", severity: warning}
            exp_annotations:
              summary: Package 0 of a draws 120% of its limit.
              runbook: The limit may be below what the package can reach. Compare it with the idle watts in `wattle top`.

  - name: a budget that a node has just joined, or that has room, is in order
    interval: 1m
    input_series:
      - {series: 'wattle_budget_watts{budget="rack"}', values: 1000x40}
      - {series: 'wattle_budget_watts{budget="calm"}', values: 1000x40}
      - {series: 'wattle_budget_charged_watts{budget="rack"}', values: 1050x40}
      - {series: 'wattle_budget_charged_watts{budget="calm"}', values: 1050 1000x39}
      - {series: 'wattle_budget_unconfirmed_nodes{budget="rack"}', values: 1x40}
      - {series: 'wattle_budget_unconfirmed_nodes{budget="calm"}', values: 1 1 0x38}
      - {series: 'wattle_budget_wanted_watts{budget="rack"}', values: 1200x40}
      - {series: 'wattle_budget_wanted_watts{budget="calm"}', values: 1200x40}
      - {series: 'wattle_budget_used_watts{budget="rack"}', values: 990x40}
      - {series: 'wattle_budget_used_watts{budget="calm"}', values: 800x40}
    alert_rule_test:
      - {alertname: WattleBudgetExceeded, eval_time: 1m}
      - alertname: WattleBudgetExceeded
        eval_time: 5m
        exp_alerts:
          - exp_labels: {budget: rack, severity: critical}
            exp_annotations:
              summary: The limits in budget rack may add up to 50 W too much.
              runbook: Run `kubectl -n intel-power get powerbudgets -o wide`, which gives the cause.
      - {alertname: WattleBudgetUnconfirmed, eval_time: 1m}
      - alertname: WattleBudgetUnconfirmed
        eval_time: 8m
        exp_alerts:
          - exp_labels: {budget: rack, severity: warning}
            exp_annotations:
              summary: 1 node(s) of budget rack have confirmed no limit.
              runbook: Find them with `kubectl wattle status`. Add one to spec.releasedNodes only if it is off.
      - {alertname: WattleBudgetShort, eval_time: 1m}
      - alertname: WattleBudgetShort
        eval_time: 33m
        exp_alerts:
          - exp_labels: {budget: rack, severity: info}
            exp_annotations:
              summary: The nodes of budget rack are held back, and want 1200 W.
              runbook: Move load away, or raise spec.watts if the supply allows it.
