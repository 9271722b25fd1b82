"""What an anonymized snapshot may show, since Kubernetes and its well-known programs say it everywhere."""

from __future__ import annotations

import re

from kschedctl.api.autoscaling import PRIORITIES_MAP, STATUS_MAP
from kschedctl.api.controllers import REVISION_LABELS
from kschedctl.api.kinds import KINDS, group_of
from kschedctl.api.meta import Annotations
from kschedctl.phrases import word_set

DROPPED = word_set("""
    addresses allocatedResourcesStatus claimRefs clusterIP clusterIPs containerID daemonEndpoints dnsConfig
    envFrom externalIPs finalizers hostAliases hostIPs imageID loadBalancer managedFields
    mountOptions nodeID options parameters podCIDR podCIDRs podIP podIPs resourceVersion
    securityContext selfLink volumeAttributes volumesAttached volumesInUse attachmentMetadata
    data networkData
""")
KEYWORD_FIELDS = re.compile(
    r"apiVersion|kind|operator|effect|phase|protocol|whenUnsatisfiable|scopes|scopeName"
    r"|maxSurge|maxUnavailable|minAvailable|kubeletVersion|schedulerName|qosClass|schedule|capacity"
    r"|maximumVolumeSize|sizeLimit|medium|scheme|defaultingType|action|declaredFeatures"
    r"|nominalQuota|borrowingLimit|lendingLimit|volumeSize|consolidateAfter|duration|amiFamily|deviceName|\w+(Policy|Modes?|Time|Timestamp|At)"
)
# These hold a Kubernetes keyword, or else a name, as the condition of a readiness gate does.
KEYWORD_OR_NAME_FIELDS = word_set(
    "status state type reason reasons bindingConditions bindingFailureConditions"
)
_GROUPS = "|".join(sorted({re.escape(group_of(kind)) for kind in KINDS.values() if "." in group_of(kind)}))
PUBLIC_API_VERSION = re.compile(rf"(([a-z]+|[a-z.]+\.k8s\.io|{_GROUPS})/)?v\w+|")
LABEL_MAPS = word_set("labels matchLabels nodeSelector selector")
RESOURCE_MAPS = word_set("""
    requests limits capacity allocatable allocatedResources overhead podFixed hard used min max default
    defaultRequest maxLimitRequestRatio consumedCapacity kubeReserved systemReserved capability allocated
    minResources
""")
KEY_FIELDS = word_set("""
    key topologyKey topologyKeys matchLabelKeys mismatchLabelKeys ignoredResources ignoredResourceGroups
    extendedResourceName resourceName coveredResources
""")
# The scheduler parses some words in these fields, to tell that two names mean one disk or one image.
FORMATTED = word_set("volumeID volumeHandle pdName diskURI pool image names reference providerID")
FORMAT_WORDS = word_set("""
    aws vol projects UNSPECIFIED zones regions disks rbd latest controller gce virtualMachineScaleSets
""")
_DOMAINS = (
    r"([a-z0-9.-]+\.)?(kubernetes\.io|k8s\.io|gke\.io|karpenter\.sh|k8s\.aws|nvidia\.com|amd\.com"
    r"|csi\.aws\.com|csi\.azure\.com|csi\.openstack\.org)|(eks|vpc)\.amazonaws\.com|cloud\.google\.com"
    r"|(kubernetes|karpenter)\.azure\.com|([a-z-]+\.)?(x-k8s\.io|volcano\.sh)|kai\.scheduler|alpha\.eksctl\.io"
    r"|machine\.openshift\.io|k8s\.amazonaws\.com|aws\.amazon\.com"
)
PUBLIC_KEY = re.compile(
    rf"(requests\.|limits\.)?(({_DOMAINS})(/.*)?|cpu|memory|(ephemeral-)?storage|hugepages-\w+)"
    r"|nodes|pods|count/pods|attachable-volumes-.*|app|k8s-app|pod-template-generation|job-name"
    rf"|{'|'.join(REVISION_LABELS)}|controller-uid|metadata\.name|CriticalAddonsOnly|\w+ClusterAutoscaler"
)
# Keys in Kubernetes' domains with a part that users choose.
USER_CHOSEN_PART = re.compile(
    r"(?<=^node-role\.kubernetes\.io/)(?!(control-plane|master|etcd|worker)$).+"
    r"|(?<=deviceclass\.resource\.kubernetes\.io/).+|^.+(?=\.deviceclass\.resource\.k8s\.io/)"
    r"|^.+(?=\.storageclass\.storage\.k8s\.io/)|^.*node-restriction\.kubernetes\.io/.*"
    r"|(?<=^attachable-volumes-csi-).+"
)
PUBLIC_TEXT = re.compile(
    r"true|false|linux|windows|amd64|arm64|karpenter|cluster-autoscaler|default-scheduler|kubelet"
    r"|system-(node|cluster)-critical|kubernetes\.io/[a-z-]+|ebs\.csi\.aws\.com|pd\.csi\.storage\.gke\.io"
    r"|(disk|file)\.csi\.azure\.com|cinder\.csi\.openstack\.org|pxd\.portworx\.com"
    rf"|{STATUS_MAP}|{PRIORITIES_MAP}|{_GROUPS}|eks-auto-mode/compute|kueue\.x-k8s\.io/[a-z-]+|kube-apiserver"
)
ANNOTATIONS = frozenset(Annotations.__struct_encode_fields__) | word_set("""
    controller.kubernetes.io/pod-deletion-cost deployment.kubernetes.io/revision
""")
QUEUE_ANNOTATIONS = re.compile(r"kueue\.x-k8s\.io/[a-z-]+|scheduling\.k8s\.io/group-name|pod-group-name")
# A number, a quantity, a duration or a percentage. Twelve digits would be an account.
AMOUNT = re.compile(r"-?(\d{1,10}(\.\d{1,9})?([a-zA-Z%]|[KMGTPE]i|ms)?|(\d{1,4}[hms]){2,3})")
# Where there is an autoscaler, the values of these labels stay: they are looked up in the clouds' tables.
MACHINE_LABEL = re.compile(
    rf"({_DOMAINS})/(zone|zone-id|region|instance-(?!id$)[a-z-]+|sku-[a-z-]+|capacity-?[tT]ype|compute-type"
    r"|capacity-reservation-type|scalesetpriority|priority|windows-build)"
)
MACHINE_FIELDS = word_set("zone zoneID instanceType alias")
# Those of the messages of Kueue, Volcano, KAI, Karpenter and cluster-autoscaler.
MESSAGE_WORDS = word_set("""
    a activated admission admitted affinity after all allocated allow allowable allows already an and
    anti-affinity any are assign assigned at available backoff be because been but by can capacity check
    claim cluster clusterqueue conflict considered constraint couldn't cpu created current currently
    daemonset deactivated did didn't do does doesn't due enough evicted exceed exceeds exhausted exist
    existing failed false filtered fit flavor flavors for found from gang gated gpu gpus group had has have
    in inactive incompatible instance insufficient is it its job key known label launch limit limited limits
    localqueue machine match max maximum memory met minavailable minvalues more needed no node nodeclaim
    nodepool nodes non-preemptible noexecute noschedule not notin of offering on once only or out over
    overhead overused pending persistentvolume's persistentvolumeclaim pod pod's podgroup pods podset
    podsets possibly preemption previously pvc queue quota reached ready request requested requests required
    requirement requirements reserved resource resources s satisfied satisfy scale-up schedule scheduling
    selector set should size spread taint tasks that the to tolerate topology total trigger triggered true
    type types unavailable unsatisfiable unschedulable untolerated unused used validate values volume
    waiting was were which while with workload
""")
