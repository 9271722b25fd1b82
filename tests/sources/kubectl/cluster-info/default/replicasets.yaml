---
apiVersion: apps/v1
items: null
kind: ReplicaSetList
metadata:
  resourceVersion: "214"
