apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T09:26:40Z"
    name: gpu
    resourceVersion: "197"
    uid: d56c6d9c-5919-418f-97e2-b333ab1bd8b1
  spec:
    taints:
    - effect: NoSchedule
      key: gpu
      value: "true"
  status:
    allocatable:
      cpu: "2"
      memory: 4Gi
      pods: "10"
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: v1.34.1
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T09:26:40Z"
    name: worker
    resourceVersion: "196"
    uid: c35324a6-6190-4cfb-9f71-787954d4db12
  spec: {}
  status:
    allocatable:
      cpu: "2"
      memory: 4Gi
      pods: "10"
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: v1.34.1
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T09:26:40Z"
    labels:
      kubernetes.io/metadata.name: billing
    name: billing
    resourceVersion: "198"
    uid: af3bfd21-eab6-499f-855d-52ebfd1ea8cf
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T09:26:39Z"
    labels:
      kubernetes.io/metadata.name: default
    name: default
    resourceVersion: "8"
    uid: 0f72c39b-5607-47a8-8ee2-013669eec822
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T09:26:39Z"
    labels:
      kubernetes.io/metadata.name: kube-node-lease
    name: kube-node-lease
    resourceVersion: "10"
    uid: 981bc0c6-9137-4343-9b5d-ad7a6f4ff32c
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T09:26:39Z"
    labels:
      kubernetes.io/metadata.name: kube-public
    name: kube-public
    resourceVersion: "6"
    uid: 9e7f976d-d335-4d0d-9fce-ec622ce0db24
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T09:26:39Z"
    labels:
      kubernetes.io/metadata.name: kube-system
    name: kube-system
    resourceVersion: "4"
    uid: 1c91e689-7faa-4118-bc40-7e5b5dba5a09
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T09:26:40Z"
    generation: 1
    name: ledger
    namespace: billing
    resourceVersion: "204"
    uid: 2fb2a9f5-c555-41fe-91b1-cee4c11cc0f8
  spec:
    containers:
    - image: app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        requests:
          cpu: 1500m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: worker
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    phase: Running
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T09:26:40Z"
    generation: 1
    name: db
    namespace: default
    resourceVersion: "212"
    uid: faca0553-8d62-4dc1-bc42-00116ff8eb50
  spec:
    containers:
    - image: app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        requests:
          cpu: "1"
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T09:26:41Z"
      message: '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated
        taint(s). no new claims to deallocate, preemption: 0/2 nodes are available:
        1 No preemption victims found for incoming pod, 1 Preemption is not helpful
        for scheduling.'
      observedGeneration: 1
      reason: Unschedulable
      status: "False"
      type: PodScheduled
    phase: Pending
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T09:26:40Z"
    generation: 1
    name: web
    namespace: default
    resourceVersion: "213"
    uid: f31d7157-376d-42cf-98aa-5c37f9f56deb
  spec:
    containers:
    - image: app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        requests:
          cpu: "1"
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T09:26:41Z"
      message: '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated
        taint(s). no new claims to deallocate, preemption: 0/2 nodes are available:
        1 No preemption victims found for incoming pod, 1 Preemption is not helpful
        for scheduling.'
      observedGeneration: 1
      reason: Unschedulable
      status: "False"
      type: PodScheduled
    phase: Pending
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T09:26:40Z"
    generation: 1
    name: dns
    namespace: kube-system
    resourceVersion: "206"
    uid: 389377d1-0695-4580-9ddb-c3766757ae0f
  spec:
    containers:
    - image: app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: worker
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    phase: Running
    qosClass: Burstable
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
    creationTimestamp: "2026-12-25T09:26:40Z"
    name: data
    namespace: default
    resourceVersion: "202"
    uid: 8e75d4cb-608e-4a0a-8459-000c77d16e2f
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: local
    volumeMode: Filesystem
    volumeName: disk
  status:
    phase: Bound
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    creationTimestamp: "2026-12-25T09:26:40Z"
    name: disk
    resourceVersion: "200"
    uid: ec3f3e3c-103e-4942-833d-5c34cfaf9645
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    hostPath:
      path: /srv
      type: ""
    persistentVolumeReclaimPolicy: Retain
    storageClassName: local
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-25T09:26:40Z"
    phase: Pending
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    creationTimestamp: "2026-12-25T09:26:40Z"
    name: local
    resourceVersion: "199"
    uid: 14aa8377-dc39-486e-9055-f5e4961ddea8
  provisioner: kubernetes.io/no-provisioner
  reclaimPolicy: Delete
  volumeBindingMode: Immediate
- action: Scheduling
  apiVersion: v1
  eventTime: "2026-12-25T09:26:41.009573Z"
  firstTimestamp: null
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: db
    namespace: default
    resourceVersion: "208"
    uid: faca0553-8d62-4dc1-bc42-00116ff8eb50
  kind: Event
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
  apiVersion: v1
  eventTime: "2026-12-25T09:26:41.030498Z"
  firstTimestamp: null
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: web
    namespace: default
    resourceVersion: "207"
    uid: f31d7157-376d-42cf-98aa-5c37f9f56deb
  kind: Event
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
kind: List
metadata:
  resourceVersion: ""
