apiVersion: scheduling.x-k8s.io/v1alpha1
kind: PodGroup
metadata: {name: simulate}
spec: {minMember: 8}
---
apiVersion: batch/v1
kind: Job
metadata: {name: simulate}
spec:
  parallelism: 8
  template:
    metadata:
      labels: {scheduling.x-k8s.io/pod-group: simulate}
    spec:
      restartPolicy: Never
      containers:
      - name: worker
        image: registry.example.com/lab/simulate:1.0
        resources:
          requests: {cpu: "1", memory: 1Gi}
