---
apiVersion: v1
items: null
kind: ReplicationControllerList
metadata:
  resourceVersion: "214"
