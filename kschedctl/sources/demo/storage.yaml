# Zonal disks from one CSI driver.
apiVersion: v1
kind: List
shared:
- &claim {apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Bound}}
- &bound {namespace: data, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
- &volume {apiVersion: v1, kind: PersistentVolume, status: {phase: Bound}}
- &ssd {storageClassName: ssd, accessModes: [ReadWriteOnce], volumeMode: Filesystem}
- &in-zone-a
  required:
    nodeSelectorTerms:
    - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}]
- &in-zone-b
  required:
    nodeSelectorTerms:
    - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1b]}]
- &in-zone-c
  required:
    nodeSelectorTerms:
    - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1c]}]
- &csi-node {apiVersion: storage.k8s.io/v1, kind: CSINode}
- &ebs {name: ebs.csi.aws.com, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 25}}
items:
- apiVersion: storage.k8s.io/v1
  kind: CSIDriver
  metadata: {name: ebs.csi.aws.com}
  spec: {attachRequired: true}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: ssd, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
  provisioner: ebs.csi.aws.com
  parameters: {type: gp3}
  volumeBindingMode: WaitForFirstConsumer
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: hdd}
  provisioner: ebs.csi.aws.com
  parameters: {type: st1}
  volumeBindingMode: WaitForFirstConsumer

- <<: *claim
  metadata: {<<: *bound, name: data-kafka-0}
  spec: {<<: *ssd, volumeName: pvc-f8aeacab, resources: {requests: {storage: 200Gi}}}
- <<: *volume
  metadata: {name: pvc-f8aeacab}
  spec:
    <<: *ssd
    capacity: {storage: 200Gi}
    claimRef: {namespace: data, name: data-kafka-0}
    csi: {driver: ebs.csi.aws.com, volumeHandle: vol-08cb444be4871c9c9}
    nodeAffinity: *in-zone-a
- <<: *claim
  metadata: {<<: *bound, name: data-kafka-1}
  spec: {<<: *ssd, volumeName: pvc-d35812f7, resources: {requests: {storage: 200Gi}}}
- <<: *volume
  metadata: {name: pvc-d35812f7}
  spec:
    <<: *ssd
    capacity: {storage: 200Gi}
    claimRef: {namespace: data, name: data-kafka-1}
    csi: {driver: ebs.csi.aws.com, volumeHandle: vol-081b53e0c210c1a8f}
    nodeAffinity: *in-zone-b
- <<: *claim
  metadata: {<<: *bound, name: data-kafka-2}
  spec: {<<: *ssd, volumeName: pvc-918310d8, resources: {requests: {storage: 200Gi}}}
- <<: *volume
  metadata: {name: pvc-918310d8}
  spec:
    <<: *ssd
    capacity: {storage: 200Gi}
    claimRef: {namespace: data, name: data-kafka-2}
    csi: {driver: ebs.csi.aws.com, volumeHandle: vol-081e292e4c3888d24}
    nodeAffinity: *in-zone-c
- <<: *claim
  metadata: {<<: *bound, name: data-clickhouse-0}
  spec: {<<: *ssd, volumeName: pvc-fa01ceef, resources: {requests: {storage: 1Ti}}}
- <<: *volume
  metadata: {name: pvc-fa01ceef}
  spec:
    <<: *ssd
    capacity: {storage: 1Ti}
    claimRef: {namespace: data, name: data-clickhouse-0}
    csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0bc8ac9819ba86198}
    nodeAffinity: *in-zone-b
- <<: *claim
  metadata: {<<: *bound, name: data-postgres-0}
  spec: {<<: *ssd, volumeName: pvc-77042ebe, resources: {requests: {storage: 500Gi}}}
- <<: *volume
  metadata: {name: pvc-77042ebe}
  spec:
    <<: *ssd
    capacity: {storage: 500Gi}
    claimRef: {namespace: data, name: data-postgres-0}
    csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0a05f8d8b251cb41c}
    nodeAffinity: *in-zone-a
- <<: *claim
  metadata: {<<: *bound, name: data-postgres-1}
  spec: {<<: *ssd, volumeName: pvc-436c59c5, resources: {requests: {storage: 500Gi}}}
- <<: *volume
  metadata: {name: pvc-436c59c5}
  spec:
    <<: *ssd
    capacity: {storage: 500Gi}
    claimRef: {namespace: data, name: data-postgres-1}
    csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0ae174739a285d721}
    nodeAffinity: *in-zone-b

# Gets its volume once a pod uses it.
- <<: *claim
  metadata: {name: postgres-backups, namespace: data}
  spec: {storageClassName: hdd, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Ti}}}
  status: {phase: Pending}

- <<: *csi-node
  metadata: {name: control-plane-1}
  spec: {drivers: [{<<: *ebs, nodeID: i-0b2db2cad3802c404}]}
- <<: *csi-node
  metadata: {name: control-plane-2}
  spec: {drivers: [{<<: *ebs, nodeID: i-0bce560824bb07e9c}]}
- <<: *csi-node
  metadata: {name: control-plane-3}
  spec: {drivers: [{<<: *ebs, nodeID: i-0ab71e53dfc08a8d9}]}
- <<: *csi-node
  metadata: {name: general-1}
  spec: {drivers: [{<<: *ebs, nodeID: i-0b3f110111dcd1edd}]}
- <<: *csi-node
  metadata: {name: general-2}
  spec: {drivers: [{<<: *ebs, nodeID: i-0ac1762ab2b433fab}]}
- <<: *csi-node
  metadata: {name: general-3}
  spec: {drivers: [{<<: *ebs, nodeID: i-0baf492efe8ca40c0}]}
- <<: *csi-node
  metadata: {name: general-4}
  spec: {drivers: [{<<: *ebs, nodeID: i-0a6d30dc2838448ba}]}
- <<: *csi-node
  metadata: {name: general-5}
  spec: {drivers: [{<<: *ebs, nodeID: i-09708f2cc9f182c12}]}
- <<: *csi-node
  metadata: {name: general-6}
  spec: {drivers: [{<<: *ebs, nodeID: i-09643ad686485edff}]}
- <<: *csi-node
  metadata: {name: highmem-1}
  spec: {drivers: [{<<: *ebs, nodeID: i-0a84fe32d827234ce}]}
- <<: *csi-node
  metadata: {name: highmem-2}
  spec: {drivers: [{<<: *ebs, nodeID: i-08c6e059399dd9429}]}
- <<: *csi-node
  metadata: {name: gpu-1}
  spec: {drivers: [{<<: *ebs, nodeID: i-09f51bb6f55777e4f}]}
- <<: *csi-node
  metadata: {name: gpu-2}
  spec: {drivers: [{<<: *ebs, nodeID: i-08b79a3db2a92a893}]}
- <<: *csi-node
  metadata: {name: spot-1}
  spec: {drivers: [{<<: *ebs, nodeID: i-0873681a00c36cb2a}]}
- <<: *csi-node
  metadata: {name: spot-2}
  spec: {drivers: [{<<: *ebs, nodeID: i-0b16da461312f08ca}]}
