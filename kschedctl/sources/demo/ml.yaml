# Training and inference. Seven of the eight GPUs are taken; the free one is on gpu-2.
apiVersion: v1
kind: List
shared:
- &pod
  apiVersion: v1
  kind: Pod
  status: &running
    phase: Running
    startTime: 2026-02-27T16:20:00Z
    conditions: [{type: PodScheduled, status: "True"}, {type: Ready, status: "True"}]
- &failed-scheduling
  apiVersion: v1
  kind: Event
  type: Warning
  reason: FailedScheduling
  reportingComponent: default-scheduler
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: ml}}

# Healthy: fills gpu-1, and its budget allows no eviction.
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: train
    namespace: ml
    uid: 7aa3e648-9af0-46fc-8e90-1cb5198e6da0
  spec:
    parallelism: 2
    completions: 2
    template:
      metadata: {labels: {app: train}}
      spec: &train
        restartPolicy: Never
        priorityClassName: batch
        tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
        containers:
        - name: trainer
          image: registry.example.com/ml/trainer:2026.02
          resources:
            requests: {cpu: "16", memory: 64Gi, nvidia.com/gpu: "2"}
            limits: {nvidia.com/gpu: "2"}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: train, namespace: ml}
  spec: {minAvailable: 2, selector: {matchLabels: {app: train}}}
  status: {expectedPods: 2, currentHealthy: 2, desiredHealthy: 2, disruptionsAllowed: 0}
- <<: *pod
  metadata: &train-pod
    name: train-56q7z
    namespace: ml
    labels: {app: train}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: train, controller: true,
       uid: 7aa3e648-9af0-46fc-8e90-1cb5198e6da0}
  spec: {<<: *train, nodeName: gpu-1, priority: -10}
  status: {<<: *running, startTime: 2026-03-01T22:00:04Z}
- <<: *pod
  metadata: {<<: *train-pod, name: train-8xb2q}
  spec: {<<: *train, nodeName: gpu-1, priority: -10}
  status: {<<: *running, startTime: 2026-03-01T22:00:09Z}

# Healthy, but about to be evicted for ranker.
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: finetune
    namespace: ml
    uid: 73f01531-d213-40f0-becd-01310f5d0420
  spec:
    template:
      metadata: {labels: {app: finetune}}
      spec: &finetune
        restartPolicy: Never
        priorityClassName: batch
        tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
        containers:
        - name: trainer
          image: registry.example.com/ml/trainer:2026.02
          resources:
            requests: {cpu: "12", memory: 48Gi, nvidia.com/gpu: "2"}
            limits: {nvidia.com/gpu: "2"}
- <<: *pod
  metadata:
    name: finetune-8bxm6
    namespace: ml
    labels: {app: finetune}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: finetune, controller: true,
       uid: 73f01531-d213-40f0-becd-01310f5d0420}
  spec: {<<: *finetune, nodeName: gpu-2, priority: -10}
  status: {<<: *running, startTime: 2026-03-01T18:31:40Z}

# Healthy. No controller owns it, so nothing would bring it back after a drain.
- <<: *pod
  metadata: {name: notebook, namespace: ml, labels: {app: notebook}}
  spec:
    nodeName: gpu-2
    tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
    containers:
    - name: jupyter
      image: registry.example.com/ml/trainer:2026.02
      resources:
        requests: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
        limits: {nvidia.com/gpu: "1"}

# PENDING: tolerates the GPU taint with the effect NoExecute, but the taint's is NoSchedule.
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: embedder
    namespace: ml
    uid: 249eccb9-6bb1-4f38-a9c5-e156e187bd1c
  spec:
    replicas: 1
    selector: {matchLabels: {app: embedder}}
    template:
      metadata: {labels: {app: embedder}}
      spec: &embedder
        tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoExecute}]
        containers:
        - name: embedder
          image: registry.example.com/ml/embedder:0.9.2
          resources:
            requests: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1"}
            limits: {nvidia.com/gpu: "1"}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: embedder-584f66f8c
    namespace: ml
    uid: efc4edda-fa72-423d-bcf9-26f7bcb8dc3a
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: embedder, controller: true,
       uid: 249eccb9-6bb1-4f38-a9c5-e156e187bd1c}
  spec:
    replicas: 1
    selector: {matchLabels: &embedder-labels {app: embedder, pod-template-hash: 584f66f8c}}
    template:
      metadata: {labels: *embedder-labels}
      spec: *embedder
- <<: *pod
  metadata:
    name: embedder-584f66f8c-hgd5m
    namespace: ml
    uid: 5b2401ff-2c2b-4085-a6b5-4fc20a6c18d7
    creationTimestamp: 2026-03-01T15:42:19Z
    labels: *embedder-labels
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: embedder-584f66f8c, controller: true,
       uid: efc4edda-fa72-423d-bcf9-26f7bcb8dc3a}
  spec: *embedder
  status:
    phase: Pending
    conditions:
    - type: PodScheduled
      status: "False"
      reason: Unschedulable
      lastTransitionTime: 2026-03-01T15:42:19Z
      message: &embedder-message >-
        0/15 nodes are available: 1 node(s) were unschedulable, 3 Insufficient memory, 4 Insufficient cpu, 5
        Insufficient nvidia.com/gpu, 9 node(s) had untolerated taint(s). no new claims to deallocate,
        preemption: 0/15 nodes are available: 15 Preemption is not helpful for scheduling.
- <<: *failed-scheduling
  metadata: {name: embedder-584f66f8c-hgd5m.18984fc20a6c18d7, namespace: ml}
  involvedObject: {kind: Pod, namespace: ml, name: embedder-584f66f8c-hgd5m}
  lastTimestamp: 2026-03-02T09:27:48Z
  message: *embedder-message

# PREEMPTS: needs two GPUs. Either node would do, but evicting from gpu-1 would break a budget. The
# nomination that comes with this message is left out, so that the choice is still to be made.
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: ranker
    namespace: ml
    uid: 549d60c5-ff96-4917-b756-fbf69d91a8c6
  spec:
    replicas: 1
    selector: {matchLabels: {app: ranker}}
    template:
      metadata: {labels: {app: ranker}}
      spec: &ranker
        priorityClassName: business-critical
        tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
        containers:
        - name: ranker
          image: registry.example.com/ml/ranker:5.0.3
          resources:
            requests: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "2"}
            limits: {nvidia.com/gpu: "2"}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: ranker-76749b74f
    namespace: ml
    uid: f1050558-e33b-4d77-b3c6-b7520234ddfc
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: ranker, controller: true,
       uid: 549d60c5-ff96-4917-b756-fbf69d91a8c6}
  spec:
    replicas: 1
    selector: {matchLabels: &ranker-labels {app: ranker, pod-template-hash: 76749b74f}}
    template:
      metadata: {labels: *ranker-labels}
      spec: *ranker
- <<: *pod
  metadata:
    name: ranker-76749b74f-chhnc
    namespace: ml
    uid: 451dd8ee-f420-4fd2-a388-420a22844b2c
    creationTimestamp: 2026-03-02T09:29:59Z
    labels: *ranker-labels
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: ranker-76749b74f, controller: true,
       uid: f1050558-e33b-4d77-b3c6-b7520234ddfc}
  spec: {<<: *ranker, priority: 100000}
  status:
    phase: Pending
    conditions:
    - type: PodScheduled
      status: "False"
      reason: Unschedulable
      lastTransitionTime: 2026-03-02T09:29:59Z
      message: &ranker-message >-
        0/15 nodes are available: 1 node(s) were unschedulable, 5 Insufficient cpu, 5 Insufficient memory, 7
        Insufficient nvidia.com/gpu, 7 node(s) had untolerated taint(s).
- <<: *failed-scheduling
  metadata: {name: ranker-76749b74f-chhnc.1898420a22844b2c, namespace: ml}
  involvedObject: {kind: Pod, namespace: ml, name: ranker-76749b74f-chhnc}
  lastTimestamp: 2026-03-02T09:29:59Z
  message: *ranker-message

# GATED: waits for a queue controller to let it in.
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: sweep
    namespace: ml
    uid: 2bdf2386-37e7-4862-8e74-1c079da36cb8
  spec:
    template:
      metadata: {labels: {app: sweep}}
      spec: &sweep
        schedulingGates: [{name: kueue.x-k8s.io/admission}]
        restartPolicy: Never
        priorityClassName: batch
        tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
        containers:
        - name: trainer
          image: registry.example.com/ml/trainer:2026.02
          resources:
            requests: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
            limits: {nvidia.com/gpu: "1"}
- <<: *pod
  metadata:
    name: sweep-sj27p
    namespace: ml
    uid: 5cb8ad5a-2620-4228-960b-401421dfd4ea
    creationTimestamp: 2026-03-02T08:31:26Z
    labels: {app: sweep}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: sweep, controller: true,
       uid: 2bdf2386-37e7-4862-8e74-1c079da36cb8}
  spec: {<<: *sweep, priority: -10}
  status:
    phase: Pending
    conditions:
    - type: PodScheduled
      status: "False"
      reason: SchedulingGated
      lastTransitionTime: 2026-03-02T08:31:26Z
      message: Scheduling is blocked due to non-empty scheduling gates
