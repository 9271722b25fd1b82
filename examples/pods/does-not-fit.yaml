# Too large for the demo cluster's general pool, and every other pool has a taint.
#   kschedctl explain --demo -f examples/pods/does-not-fit.yaml
apiVersion: v1
kind: Pod
metadata:
  name: report
spec:
  restartPolicy: Never
  containers:
  - name: report
    image: registry.example.com/data/etl:1.19.0
    resources:
      requests:
        cpu: "1"
        memory: 20Gi
