# Each rule fires for a sick series, and not for a healthy one: promtool test rules alerts-test.yaml
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="millrace",instance="a"}', values: 0x40}
      - {series: 'up{job="millrace",instance="b"}', values: 1x40}
    alert_rule_test:
      - alertname: MillraceDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: millrace, instance: a}
            exp_annotations: {summary: "a does not answer scrapes"}
  - interval: 1m
    input_series:
      - {series: 'millrace_writable{instance="a"}', values: 0x40}
      - {series: 'millrace_writable{instance="b"}', values: 1x40}
    alert_rule_test:
      - alertname: MillraceRefusesWrites
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "The journal of a takes no writes"}
  - interval: 1m
    input_series:
      - {series: 'millrace_accepting_producers{instance="a"}', values: 0x40}
      - {series: 'millrace_accepting_producers{instance="b"}', values: 1x40}
      - {series: 'millrace_accepting_producers{instance="c"}', values: 0x40}
      - {series: 'millrace_writable{instance="a"}', values: 1x40}
      - {series: 'millrace_writable{instance="b"}', values: 1x40}
      - {series: 'millrace_writable{instance="c"}', values: 1x40}
      - {series: 'millrace_primary_link_up{instance="c"}', values: 1x40}
    alert_rule_test:
      - alertname: MillraceRefusesProducers
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a is out of memory or disk, and refuses producers"}
  - interval: 1m
    input_series:
      - {series: 'millrace_primary_link_up{instance="a"}', values: 0x40}
      - {series: 'millrace_primary_link_up{instance="b"}', values: 1x40}
    alert_rule_test:
      - alertname: MillraceMigrationLinkDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a gets no writes from the primary that it follows"}
  - interval: 1m
    input_series:
      - {series: 'millrace_disk_headroom_bytes{instance="a"}', values: 9x40}
      - {series: 'millrace_disk_headroom_bytes{instance="b"}', values: 11x40}
      - {series: 'millrace_disk_max_bytes{instance="a"}', values: 100x40}
      - {series: 'millrace_disk_max_bytes{instance="b"}', values: 100x40}
    alert_rule_test:
      - alertname: MillraceDiskNearlyFull
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a has little disk left for producers"}
  - interval: 1m
    input_series:
      - {series: 'millrace_data_bytes{instance="a"}', values: 95x40}
      - {series: 'millrace_data_bytes{instance="b"}', values: 95x40}
      - {series: 'millrace_data_spillable_bytes{instance="a"}', values: 0x40}
      - {series: 'millrace_data_spillable_bytes{instance="b"}', values: 50x40}
      - {series: 'millrace_data_limit_bytes{instance="a"}', values: 100x40}
      - {series: 'millrace_data_limit_bytes{instance="b"}', values: 100x40}
    alert_rule_test:
      - alertname: MillraceMemoryNearlyFull
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a is near maxmemory with data that cannot move to disk"}
  - interval: 1m
    input_series:
      - {series: 'millrace_set_aside_items{instance="a"}', values: 1x40}
      - {series: 'millrace_set_aside_items{instance="b"}', values: 0x40}
    alert_rule_test:
      - alertname: MillraceItemsSetAside
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a has set aside something that failed, and its log names it"}
  - interval: 1m
    input_series:
      - {series: 'millrace_queue_oldest_waiting_job_age_seconds{queue="a"}', values: 1000x40}
      - {series: 'millrace_queue_oldest_waiting_job_age_seconds{queue="paused"}', values: 1000x40}
      - {series: 'millrace_queue_oldest_waiting_job_age_seconds{queue="quick"}', values: 5x40}
      - {series: 'millrace_queue_paused{queue="a"}', values: 0x40}
      - {series: 'millrace_queue_paused{queue="paused"}', values: 1x40}
      - {series: 'millrace_queue_paused{queue="quick"}', values: 0x40}
    alert_rule_test:
      - alertname: MillraceJobsWaitLong
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, queue: a}
            exp_annotations: {summary: "A job in a has waited for over 15 minutes"}
  - interval: 1m
    input_series:
      - {series: 'millrace_queue_jobs_failed_total{queue="a"}', values: 0+20x40}
      - {series: 'millrace_queue_jobs_failed_total{queue="b"}', values: 0+5x40}
      - {series: 'millrace_queue_jobs_completed_total{queue="a"}', values: 0+100x40}
      - {series: 'millrace_queue_jobs_completed_total{queue="b"}', values: 0+100x40}
    alert_rule_test:
      - alertname: MillraceJobsFail
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, queue: a}
            exp_annotations: {summary: "Over one job of a fails for every ten that complete"}
  - interval: 1m
    input_series:
      - {series: 'millrace_queue_halted_groups{queue="a"}', values: 1x40}
      - {series: 'millrace_queue_halted_groups{queue="b"}', values: 0x40}
    alert_rule_test:
      - alertname: MillraceGroupsHalted
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, queue: a}
            exp_annotations: {summary: "A failed job halts a group of a"}
  - interval: 1m
    input_series:
      - {series: 'millrace_shard_leader{shard="1",instance="a"}', values: 0x40}
      - {series: 'millrace_shard_leader{shard="1",instance="b"}', values: 0x40}
      - {series: 'millrace_shard_leader{shard="2",instance="a"}', values: 0x40}
      - {series: 'millrace_shard_leader{shard="2",instance="b"}', values: 1x40}
    alert_rule_test:
      - alertname: MillraceShardHasNoLeader
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, shard: "1"}
            exp_annotations: {summary: "Shard 1 has no leader"}
