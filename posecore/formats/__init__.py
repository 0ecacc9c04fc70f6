"""Pose files: one module a format, all to and from `PoseSet`."""
