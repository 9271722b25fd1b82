# Databases and data jobs. Their claims and volumes are in storage.yaml.
apiVersion: v1
kind: List
shared:
- &pod
  apiVersion: v1
  kind: Pod
  status: &running
    phase: Running
    startTime: 2026-02-17T10:40:00Z
    conditions: [{type: PodScheduled, status: "True"}, {type: Ready, status: "True"}]
- &failed-scheduling
  apiVersion: v1
  kind: Event
  type: Warning
  reason: FailedScheduling
  reportingComponent: default-scheduler
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: data}}

# Healthy: one broker in each zone.
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: kafka
    namespace: data
    uid: 94db6af1-dab6-4262-8654-c3b3ebaded75
  spec:
    replicas: 3
    selector: {matchLabels: {app: kafka}}
    serviceName: kafka
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], storageClassName: ssd, resources: {requests: {storage: 200Gi}}}
    template:
      metadata: {labels: {app: kafka}}
      spec: &kafka
        containers:
        - name: kafka
          image: docker.io/apache/kafka:4.1.0
          resources: {requests: {cpu: 1500m, memory: 6Gi}}
- apiVersion: v1
  kind: Service
  metadata: {name: kafka, namespace: data}
  spec: {selector: {app: kafka}, ports: [{port: 9092}]}
- <<: *pod
  metadata: &kafka-pod
    name: kafka-0
    namespace: data
    labels: {app: kafka}
    ownerReferences:
    - {apiVersion: apps/v1, kind: StatefulSet, name: kafka, controller: true,
       uid: 94db6af1-dab6-4262-8654-c3b3ebaded75}
  spec:
    <<: *kafka
    nodeName: general-4
    volumes: [{name: data, persistentVolumeClaim: {claimName: data-kafka-0}}]
- <<: *pod
  metadata: {<<: *kafka-pod, name: kafka-1}
  spec:
    <<: *kafka
    nodeName: general-5
    volumes: [{name: data, persistentVolumeClaim: {claimName: data-kafka-1}}]
- <<: *pod
  metadata: {<<: *kafka-pod, name: kafka-2}
  spec:
    <<: *kafka
    nodeName: general-3
    volumes: [{name: data, persistentVolumeClaim: {claimName: data-kafka-2}}]

# Healthy, and takes most of highmem-2.
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: clickhouse
    namespace: data
    uid: 0dc19e96-2618-4295-ba4d-fd871a2532bf
  spec:
    replicas: 1
    selector: {matchLabels: {app: clickhouse}}
    serviceName: clickhouse
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], storageClassName: ssd, resources: {requests: {storage: 1Ti}}}
    template:
      metadata: {labels: {app: clickhouse}}
      spec: &clickhouse
        nodeSelector: {pool: highmem}
        tolerations: [{key: dedicated, value: databases, effect: NoSchedule}]
        containers:
        - name: clickhouse
          image: docker.io/clickhouse/clickhouse-server:25.8
          resources: {requests: {cpu: "4", memory: 44Gi}}
- <<: *pod
  metadata:
    name: clickhouse-0
    namespace: data
    labels: {app: clickhouse}
    ownerReferences:
    - {apiVersion: apps/v1, kind: StatefulSet, name: clickhouse, controller: true,
       uid: 0dc19e96-2618-4295-ba4d-fd871a2532bf}
  spec:
    <<: *clickhouse
    nodeName: highmem-2
    volumes: [{name: data, persistentVolumeClaim: {claimName: data-clickhouse-0}}]

# Healthy, on the spot pool.
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: etl
    namespace: data
    uid: de1ff852-9ada-4898-b36c-fa5e6e11ef1b
  spec:
    parallelism: 3
    completions: 12
    template:
      metadata: {labels: {app: etl}}
      spec: &etl
        restartPolicy: Never
        priorityClassName: batch
        nodeSelector: {pool: spot}
        tolerations: [{key: spot, operator: Exists}]
        containers:
        - name: etl
          image: registry.example.com/data/etl:1.19.0
          resources: {requests: {cpu: "3", memory: 8Gi}}
- <<: *pod
  metadata: &etl-pod
    name: etl-grlp9
    namespace: data
    labels: {app: etl}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: etl, controller: true,
       uid: de1ff852-9ada-4898-b36c-fa5e6e11ef1b}
  spec: {<<: *etl, nodeName: spot-1, priority: -10}
  status: {<<: *running, startTime: 2026-03-02T09:02:10Z}
- <<: *pod
  metadata: {<<: *etl-pod, name: etl-5cts6}
  spec: {<<: *etl, nodeName: spot-1, priority: -10}
  status: {<<: *running, startTime: 2026-03-02T09:11:37Z}
- <<: *pod
  metadata: {<<: *etl-pod, name: etl-5mdff}
  spec: {<<: *etl, nodeName: spot-2, priority: -10}
  status: {<<: *running, startTime: 2026-03-02T09:20:05Z}

# PENDING: the volume of postgres-1 is in eu-west-1b, where highmem-2 is full. highmem-1 has room, but in
# another zone.
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: postgres
    namespace: data
    uid: 41d04ed3-968c-4117-b349-f398ed2ae9ef
  spec:
    replicas: 2
    selector: {matchLabels: {app: postgres}}
    serviceName: postgres
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], storageClassName: ssd, resources: {requests: {storage: 500Gi}}}
    template:
      metadata: {labels: {app: postgres}}
      spec: &postgres
        nodeSelector: {pool: highmem}
        tolerations: [{key: dedicated, value: databases, effect: NoSchedule}]
        containers:
        - name: postgres
          image: docker.io/library/postgres:17.6
          resources: {requests: {cpu: "2", memory: 24Gi}}
- apiVersion: v1
  kind: Service
  metadata: {name: postgres, namespace: data}
  spec: {selector: {app: postgres}, ports: [{port: 5432}]}
- <<: *pod
  metadata: &postgres-pod
    name: postgres-0
    namespace: data
    labels: {app: postgres}
    ownerReferences:
    - {apiVersion: apps/v1, kind: StatefulSet, name: postgres, controller: true,
       uid: 41d04ed3-968c-4117-b349-f398ed2ae9ef}
  spec:
    <<: *postgres
    nodeName: highmem-1
    volumes: [{name: data, persistentVolumeClaim: {claimName: data-postgres-0}}]
- <<: *pod
  metadata:
    <<: *postgres-pod
    name: postgres-1
    uid: df34c714-05c1-44c3-9736-148cc5ff4fdf
    creationTimestamp: 2026-03-02T06:14:52Z
  spec:
    <<: *postgres
    volumes: [{name: data, persistentVolumeClaim: {claimName: data-postgres-1}}]
  status:
    phase: Pending
    conditions:
    - type: PodScheduled
      status: "False"
      reason: Unschedulable
      lastTransitionTime: 2026-03-02T06:14:52Z
      message: &postgres-message >-
        0/15 nodes are available: 1 Insufficient memory, 1 node(s) didn't match PersistentVolume's node
        affinity, 1 node(s) were unschedulable, 5 node(s) didn't match Pod's node affinity/selector, 7
        node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/15 nodes are available:
        1 No preemption victims found for incoming pod, 14 Preemption is not helpful for scheduling.
- <<: *failed-scheduling
  metadata: {name: postgres-1.1898148cc5ff4fdf, namespace: data}
  involvedObject: {kind: Pod, namespace: data, name: postgres-1}
  lastTimestamp: 2026-03-02T09:29:55Z
  message: *postgres-message

# PENDING: the claim is named postgres-backups, not postgres-backup.
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: backup
    namespace: data
    uid: 070a6518-2403-4068-b5ec-a717d883b3dc
  spec:
    template:
      metadata: {labels: {app: backup}}
      spec: &backup
        restartPolicy: Never
        volumes: [{name: backups, persistentVolumeClaim: {claimName: postgres-backup}}]
        containers:
        - name: pg-dump
          image: docker.io/library/postgres:17.6
          resources: {requests: {cpu: 500m, memory: 1Gi}}
- <<: *pod
  metadata:
    name: backup-qx9dz
    namespace: data
    uid: 328d5bbb-2024-4d8b-b7e5-de90bd030425
    creationTimestamp: 2026-03-02T02:00:01Z
    labels: {app: backup}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: backup, controller: true,
       uid: 070a6518-2403-4068-b5ec-a717d883b3dc}
  spec: *backup
  status:
    phase: Pending
    conditions:
    - type: PodScheduled
      status: "False"
      reason: Unschedulable
      lastTransitionTime: 2026-03-02T02:00:01Z
      message: &backup-message >-
        0/15 nodes are available: persistentvolumeclaim "postgres-backup" not found. not found
- <<: *failed-scheduling
  metadata: {name: backup-qx9dz.1898de90bd030425, namespace: data}
  involvedObject: {kind: Pod, namespace: data, name: backup-qx9dz}
  lastTimestamp: 2026-03-02T09:25:31Z
  message: *backup-message
