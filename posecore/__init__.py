"""Pose tracking, correction, propagation and scoring: arrays in, arrays out."""
