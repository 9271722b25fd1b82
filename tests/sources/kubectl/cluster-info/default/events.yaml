---
apiVersion: v1
items:
- action: Scheduling
  eventTime: "2026-12-25T09:26:41.009573Z"
  firstTimestamp: null
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: db
    namespace: default
    resourceVersion: "208"
    uid: faca0553-8d62-4dc1-bc42-00116ff8eb50
  lastTimestamp: null
  message: '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated
    taint(s). no new claims to deallocate, preemption: 0/2 nodes are available: 1
    No preemption victims found for incoming pod, 1 Preemption is not helpful for
    scheduling.'
  metadata:
    creationTimestamp: "2026-12-25T09:26:41Z"
    name: db.18f475019c8d7111
    namespace: default
    resourceVersion: "211"
    uid: cbc97825-1df0-43a4-9245-15c1005b0d3f
  reason: FailedScheduling
  reportingComponent: default-scheduler
  reportingInstance: default-scheduler-vm
  source: {}
  type: Warning
- action: Scheduling
  eventTime: "2026-12-25T09:26:41.030498Z"
  firstTimestamp: null
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: web
    namespace: default
    resourceVersion: "207"
    uid: f31d7157-376d-42cf-98aa-5c37f9f56deb
  lastTimestamp: null
  message: '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated
    taint(s). no new claims to deallocate, preemption: 0/2 nodes are available: 1
    No preemption victims found for incoming pod, 1 Preemption is not helpful for
    scheduling.'
  metadata:
    creationTimestamp: "2026-12-25T09:26:41Z"
    name: web.18f475019dcc5179
    namespace: default
    resourceVersion: "214"
    uid: 64a932f8-ee4c-45dc-b4ab-7e5cc4b508ad
  reason: FailedScheduling
  reportingComponent: default-scheduler
  reportingInstance: default-scheduler-vm
  source: {}
  type: Warning
kind: EventList
metadata:
  resourceVersion: "214"
