# Fits on several nodes of the demo cluster, so the scores decide.
#   kschedctl explain --demo -f examples/pods/fits.yaml
apiVersion: v1
kind: Pod
metadata:
  name: catalog-canary
  namespace: shop
  labels:
    app: catalog
spec:
  containers:
  - name: catalog
    image: registry.example.com/shop/catalog:2.8.1
    resources:
      requests:
        cpu: 250m
        memory: 1Gi
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 50
        preference:
          matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values: [eu-west-1b]
