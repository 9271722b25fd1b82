apiVersion: v1
items:
- metadata:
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
- metadata:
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
kind: NodeList
metadata:
  resourceVersion: "214"
