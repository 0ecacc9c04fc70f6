"""Long work, done in worker processes so that the editor never waits for it."""

LANES = {
    "files": ("import", "export"),
    "poses": ("find", "track", "correct", "propagate", "score"),
    "live": (),
}
"""One worker each, with the kinds of job that it takes, the most urgent first. `live` propagates after each edit."""
