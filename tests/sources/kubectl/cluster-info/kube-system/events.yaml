---
apiVersion: v1
items: null
kind: EventList
metadata:
  resourceVersion: "214"
