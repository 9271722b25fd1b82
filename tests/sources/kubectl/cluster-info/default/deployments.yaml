---
apiVersion: apps/v1
items: null
kind: DeploymentList
metadata:
  resourceVersion: "214"
