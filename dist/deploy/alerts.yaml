# Prometheus's alert rules, for a scrape job named "millrace". Fit the thresholds to your queues.
groups:
  - name: millrace
    rules:
      - alert: MillraceDown
        expr: up{job="millrace"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes"
      - alert: MillraceRefusesWrites
        expr: millrace_writable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The journal of {{ $labels.instance }} takes no writes"
      - alert: MillraceRefusesProducers
        # A broker that follows a primary is meant to refuse them.
        expr: millrace_accepting_producers == 0 and millrace_writable == 1 unless millrace_primary_link_up
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is out of memory or disk, and refuses producers"
      - alert: MillraceMigrationLinkDown
        expr: millrace_primary_link_up == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gets no writes from the primary that it follows"
      - alert: MillraceDiskNearlyFull
        expr: millrace_disk_headroom_bytes < 0.1 * millrace_disk_max_bytes
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has little disk left for producers"
      - alert: MillraceMemoryNearlyFull
        expr: millrace_data_bytes - millrace_data_spillable_bytes > 0.9 * millrace_data_limit_bytes
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near maxmemory with data that cannot move to disk"
      - alert: MillraceItemsSetAside
        expr: millrace_set_aside_items > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has set aside something that failed, and its log names it"
      - alert: MillraceJobsWaitLong
        expr: millrace_queue_oldest_waiting_job_age_seconds > 900 and millrace_queue_paused == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A job in {{ $labels.queue }} has waited for over 15 minutes"
      - alert: MillraceJobsFail
        expr: rate(millrace_queue_jobs_failed_total[10m]) > 0.1 * rate(millrace_queue_jobs_completed_total[10m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over one job of {{ $labels.queue }} fails for every ten that complete"
      - alert: MillraceGroupsHalted
        expr: millrace_queue_halted_groups > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A failed job halts a group of {{ $labels.queue }}"
      - alert: MillraceShardHasNoLeader
        expr: max by (job, shard) (millrace_shard_leader) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Shard {{ $labels.shard }} has no leader"
