apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- plugins:
    multiPoint:
      enabled: [{name: RegionOnly}, {name: FewestPods, weight: 5}]
    bind:
      disabled: [{name: "*"}]
      enabled: [{name: SpotBinder}, {name: DefaultBinder}]
  pluginConfig:
  - name: RegionOnly
    args: {region: eu-west-1}
