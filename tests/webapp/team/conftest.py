import pytest

from tests.webapp.team.fixtures import *  # noqa: F403
from webapp.jobs import previews


class StillPreview:
    """A live tracker without its process."""

    alive = True

    def __init__(self, owner, *_):
        self.owner = owner

    def pose(self, jpeg):
        return {"joints": {"neck": [1, 2, 0.5]}, "tracker": "still"}

    def stop(self):
        pass


@pytest.fixture
def still_previews(monkeypatch):
    monkeypatch.setattr(previews, "Preview", StillPreview)
