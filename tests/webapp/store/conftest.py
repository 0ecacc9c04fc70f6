import pytest

from tests.webapp.making import flat_track


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """The storage tests run on both."""
    return request.param


@pytest.fixture
def turns(project, clip, monkeypatch):
    """Makes edits of over 50 frames long. Each function that is put in the list is called after one of their parts."""
    for module in "long_edits", "operations":
        for name in "POSES_A_PART", "EXCHANGED_A_PART":
            monkeypatch.setattr(f"webapp.store.{module}.{name}", 50)
    waiting = []
    monkeypatch.setattr(project, "give_way", lambda: waiting and waiting.pop(0)())
    clip.put_layer("tracked", flat_track(3))
    return waiting
