# Register these with `python -m deployments.register`; see docs/operating.md.
name: dedup

pull: [] # Workers run the installed package, not a copy of this folder.

definitions:
  deployment: &deployment
    entrypoint: dedup_flows.deduplicate.deduplicate
    work_pool:
      name: dedup
      job_variables:
        env:
          PREFECT_FLOWS_HEARTBEAT_FREQUENCY: "30" # deployments/stuck-runs.yaml listens for these.
    parameters: # Prefect stores and shows parameters, so none may hold a credential.
      inputs: ["{{ $DEDUP_INPUT }}"]
      store: "{{ $DEDUP_STORE }}"
      config_file: "{{ $DEDUP_CONFIG }}"
      scheduler: "{{ $DEDUP_SCHEDULER }}"

deployments:
  - <<: *deployment
    name: nightly
    description: Resolve the whole current table every night, keeping entity ids.
    concurrency_limit: # This saves wasted work. The store is safe without it.
      limit: 1
      collision_strategy: ENQUEUE
    schedules:
      - slug: nightly
        cron: "0 2 * * *"
        timezone: UTC

  - <<: *deployment
    name: on-demand
    description: Run now, on any input, or compute again from a chosen stage.

  - <<: *deployment
    name: update
    description: Apply new, changed and deleted records, without the rest of the input.
    entrypoint: dedup_flows.update.update
    concurrency_limit:
      limit: 1
      collision_strategy: ENQUEUE
    parameters:
      inputs: []
      store: "{{ $DEDUP_STORE }}"
      scheduler: "{{ $DEDUP_SCHEDULER }}"

  - <<: *deployment
    name: match
    description: Find each query's best entities in the store, and write them to a file.
    entrypoint: dedup_flows.match.match
    parameters:
      store: "{{ $DEDUP_STORE }}"
      scheduler: "{{ $DEDUP_SCHEDULER }}"
