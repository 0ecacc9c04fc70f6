import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

# A network in the user's own cache would become the default detector of every test.
_cache = tempfile.TemporaryDirectory()
os.environ["POSEMEND_CACHE"] = _cache.name

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of research data beside the checkout."""
    if not (SHARED / "clips").is_dir():
        pytest.skip("needs the research data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def blazepose_weights(shared):
    pytest.importorskip("ai_edge_litert", reason="needs the extra `neural`")
    return shared / "models" / "blazepose"


@pytest.fixture(scope="session")
def network(blazepose_weights):
    from posecore.detect import load_detector

    return load_detector("blazepose", blazepose_weights)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """So that weights which a test adds are no other test's default."""
    monkeypatch.setenv("POSEMEND_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """With POSEMEND_NO_SKIPS set, as in CI, a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("POSEMEND_NO_SKIPS"):
        report.outcome = "failed"
    return report
