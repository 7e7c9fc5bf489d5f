# A Prefect automation. When a run dies together with its worker, nothing reports its end and it cannot be retried.
name: Mark silent dedup runs as crashed
trigger:
  type: event
  posture: Proactive
  match:
    prefect.resource.id: prefect.flow-run.*
  match_related:
    prefect.resource.role: flow
    prefect.resource.name: [dedup, dedup-update, dedup-match]
  for_each: [prefect.resource.id]
  after: [prefect.flow-run.heartbeat]
  expect:
    - prefect.flow-run.heartbeat
    - prefect.flow-run.Completed
    - prefect.flow-run.Failed
    - prefect.flow-run.Crashed
    - prefect.flow-run.Cancelled
  threshold: 1
  within: 200 # Seconds: six of our heartbeats, and more than one at Prefect's default rate.
actions:
  - type: change-flow-run-state
    state: CRASHED
    message: The run stopped sending heartbeats. Retry it; finished stages are cached.
