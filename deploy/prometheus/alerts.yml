# Alert rules for lakegate. docs/monitoring.md describes the metrics.
groups:
  - name: lakegate
    rules:
      - alert: LakegateCommitAbandoned
        expr: max by (job) (lakegate_commits_in_doubt{state="abandoned"}) > 0
        labels: {severity: critical}
        annotations:
          summary: Nothing can prove whether a write was applied
          description: Run "lakegate commits", check the table, and close the entry.

      - alert: LakegateCommitInDoubt
        expr: max by (job) (lakegate_oldest_open_commit_age_seconds) > 300
        labels: {severity: warning}
        annotations:
          summary: A write has been in doubt for over 5 minutes
          description: It is settled once its source answers. "lakegate commits" names it. Do not run it again.

      - alert: LakegateStateUnreadable
        # A replica that cannot read the ledger exports no count of doubts.
        expr: lakegate_cache_max_bytes unless ignoring (state) lakegate_commits_in_doubt
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read the state database"
          description: Its /readyz gives the cause.

      - alert: LakegateSourceDown
        expr: lakegate_source_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the source of catalog {{ $labels.catalog }}"
          description: Run "lakegate status" for the error, and "lakegate doctor" for advice.

      - alert: LakegateRequestsFailing
        expr: |
          sum by (job, catalog) (rate(lakegate_requests_total{outcome=~"unavailable|in_doubt|error"}[5m]))
            / sum by (job, catalog) (rate(lakegate_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of the requests to catalog {{ $labels.catalog }} fail"
          description: The log has each failure, under its request id.

      - alert: LakegateOverloaded
        expr: rate(lakegate_overload_refusals_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is turning clients away at limits.{{ $labels.limit }}"
          description: Look for a slow source first. Then raise the limit, or add a replica.

      - alert: LakegateCredentialNotRenewed
        expr: lakegate_credential_renewal_failures > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} credential {{ $labels.name }} cannot be renewed"
          description: Run "lakegate status" for the error. No restart is needed once it is mended.

      - alert: LakegateCredentialUnusable
        expr: lakegate_credential_usable == 0 and lakegate_credential_renewal_failures > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "lakegate has no valid {{ $labels.kind }} credential {{ $labels.name }}"
          description: Requests that need it fail. Run "lakegate status" for the error.

      - alert: LakegateCertificateExpiring
        expr: lakegate_credential_expiry_timestamp_seconds{kind="certificate"} - time() < 7 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The certificate {{ $labels.name }} expires within a week"
          description: Replace its files. No restart is needed.

      - alert: LakegateCacheDiffered
        expr: increase(lakegate_cache_differences_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A cached answer of catalog {{ $labels.catalog }} differed from the metastore's"
          description: Some metastore server may write no events. Run "lakegate doctor".

      - alert: LakegateStorageFailing
        expr: |
          sum by (job, store) (rate(lakegate_storage_failures_total[5m]))
            / sum by (job, store) (rate(lakegate_storage_request_duration_seconds_count[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of the requests to {{ $labels.store }} fail"
          description: The log has each failure. "lakegate doctor" tries the store.

      - alert: LakegateJobFailed
        expr: |
          max by (job) (lakegate_jobs{state="failed"})
            > min by (job) (min_over_time(lakegate_jobs{state="failed"}[1h]))
        labels: {severity: warning}
        annotations:
          summary: A job of the recycler has stopped or failed
          description: Run "lakegate jobs" for the reason.

      - alert: LakegateReloadFailed
        expr: lakegate_last_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused its new configuration, and runs the old one"
          description: Mend the file before the next restart, which it may not survive. The log gives the line.
