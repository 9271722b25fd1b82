---
apiVersion: v1
items:
- metadata:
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
kind: PodList
metadata:
  resourceVersion: "214"
