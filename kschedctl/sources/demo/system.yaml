# Priority classes, and the pods that keep the cluster itself running.
apiVersion: v1
kind: List
shared:
- &pod
  apiVersion: v1
  kind: Pod
  status:
    phase: Running
    startTime: 2026-02-09T07:12:00Z
    conditions: [{type: PodScheduled, status: "True"}, {type: Ready, status: "True"}]
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}
- {apiVersion: v1, kind: Namespace, metadata: {name: monitoring}}
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: business-critical}
  description: Serves customers, and may evict anything else to do so.
  value: 100000
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: batch}
  description: Can be restarted at any time.
  value: -10
  preemptionPolicy: Never

# Cluster DNS, on the control plane.
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: coredns
    namespace: kube-system
    uid: 8f67a918-a2ad-45ab-afdc-9a1a46395fb0
  spec:
    replicas: 2
    selector: {matchLabels: {app: coredns}}
    template:
      metadata: {labels: {app: coredns}}
      spec: &coredns
        priorityClassName: system-cluster-critical
        tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
        containers:
        - name: coredns
          image: registry.k8s.io/coredns/coredns:v1.12.1
          resources: {requests: {cpu: 100m, memory: 70Mi}}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: coredns-65956475d
    namespace: kube-system
    uid: 83c7ab15-9792-402b-8672-71b94ab9d956
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: coredns, controller: true,
       uid: 8f67a918-a2ad-45ab-afdc-9a1a46395fb0}
  spec:
    replicas: 2
    selector: {matchLabels: &coredns-labels {app: coredns, pod-template-hash: 65956475d}}
    template:
      metadata: {labels: *coredns-labels}
      spec: *coredns
- apiVersion: v1
  kind: Service
  metadata: {name: coredns, namespace: kube-system}
  spec: {selector: {app: coredns}, ports: [{port: 53}]}
- <<: *pod
  metadata: &coredns-pod
    name: coredns-65956475d-jkpgt
    namespace: kube-system
    labels: *coredns-labels
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: coredns-65956475d, controller: true,
       uid: 83c7ab15-9792-402b-8672-71b94ab9d956}
  spec: {<<: *coredns, nodeName: control-plane-1, priority: 2000000000}
- <<: *pod
  metadata: {<<: *coredns-pod, name: coredns-65956475d-zbvxn}
  spec: {<<: *coredns, nodeName: control-plane-2, priority: 2000000000}

# On every GPU node.
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: nvidia-device-plugin
    namespace: kube-system
    uid: 6b039004-d3d5-48b6-9c63-77229d9e66a0
  spec:
    selector: {matchLabels: {app: nvidia-device-plugin}}
    template:
      metadata: {labels: {app: nvidia-device-plugin}}
      spec: &nvidia-device-plugin
        priorityClassName: system-node-critical
        nodeSelector: {pool: gpu}
        tolerations: [{operator: Exists}]
        containers:
        - name: plugin
          image: nvcr.io/nvidia/k8s-device-plugin:v0.17.4
          resources: {requests: {cpu: 50m, memory: 64Mi}}
- <<: *pod
  metadata: &nvidia-device-plugin-pod
    name: nvidia-device-plugin-29stk
    namespace: kube-system
    labels: {app: nvidia-device-plugin}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: nvidia-device-plugin, controller: true,
       uid: 6b039004-d3d5-48b6-9c63-77229d9e66a0}
  spec:
    <<: *nvidia-device-plugin
    priority: 2000001000
    nodeName: gpu-1
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [gpu-1]}]}]}}}
- <<: *pod
  metadata: {<<: *nvidia-device-plugin-pod, name: nvidia-device-plugin-27hw2}
  spec:
    <<: *nvidia-device-plugin
    priority: 2000001000
    nodeName: gpu-2
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [gpu-2]}]}]}}}

# On every node, where it holds the host's port 9100.
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: node-exporter
    namespace: monitoring
    uid: ac94622c-a07f-4013-8bc3-66776b674e1c
  spec:
    selector: {matchLabels: {app: node-exporter}}
    template:
      metadata: {labels: {app: node-exporter}}
      spec: &node-exporter
        priorityClassName: system-node-critical
        hostNetwork: true
        tolerations: [{operator: Exists}]
        containers:
        - name: node-exporter
          image: quay.io/prometheus/node-exporter:v1.9.1
          resources: {requests: {cpu: 100m, memory: 64Mi}}
          ports: [{containerPort: 9100, hostPort: 9100, protocol: TCP}]
- <<: *pod
  metadata: &node-exporter-pod
    name: node-exporter-z8qv5
    namespace: monitoring
    labels: {app: node-exporter}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: node-exporter, controller: true,
       uid: ac94622c-a07f-4013-8bc3-66776b674e1c}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: control-plane-1
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [control-plane-1]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-lxd5n}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: control-plane-2
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [control-plane-2]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-gtrxq}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: control-plane-3
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [control-plane-3]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-qszqt}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: general-1
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [general-1]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-fpj2d}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: general-2
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [general-2]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-bhpk4}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: general-3
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [general-3]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-h2pcs}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: general-4
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [general-4]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-wp5b7}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: general-5
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [general-5]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-j6gzn}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: general-6
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [general-6]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-7c7cf}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: highmem-1
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [highmem-1]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-gc2vn}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: highmem-2
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [highmem-2]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-zccwx}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: gpu-1
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [gpu-1]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-4wd87}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: gpu-2
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [gpu-2]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-ccks6}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: spot-1
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [spot-1]}]}]}}}
- <<: *pod
  metadata: {<<: *node-exporter-pod, name: node-exporter-2kzxp}
  spec:
    <<: *node-exporter
    priority: 2000001000
    nodeName: spot-2
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchFields: [{key: metadata.name, operator: In, values: [spot-2]}]}]}}}
