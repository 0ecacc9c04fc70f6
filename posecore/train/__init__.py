"""The trainers of the shipped models."""
