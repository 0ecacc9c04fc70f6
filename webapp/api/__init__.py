"""The HTTP API, one blueprint a topic. The pages use nothing else."""
