"""VolumeRestrictions, NodeVolumeLimits, VolumeBinding and VolumeZone, and the claims that they share."""
