---
apiVersion: v1
items: null
kind: ServiceList
metadata:
  resourceVersion: "214"
