apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
extenders:
- urlPrefix: http://reservations.kube-system.svc
  filterVerb: filter
  nodeCacheCapable: true
