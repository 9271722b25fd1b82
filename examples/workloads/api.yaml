# kschedctl capacity --demo -f examples/workloads/api.yaml
# kschedctl place --demo -f examples/workloads/api.yaml --replicas 30 --add-node general-1=auto
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 3
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: registry.example/api:2.4
          resources:
            requests: {cpu: 500m, memory: 512Mi}
