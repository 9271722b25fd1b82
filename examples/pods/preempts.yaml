# No node of the demo cluster has 2.5 CPU free for it, but its priority lets it evict others.
#   kschedctl explain --demo -f examples/pods/preempts.yaml
apiVersion: v1
kind: Pod
metadata:
  name: payments
  namespace: shop
spec:
  priorityClassName: business-critical
  containers:
  - name: payments
    image: registry.example.com/shop/payments:11.0.2
    resources:
      requests:
        cpu: 2500m
        memory: 2Gi
