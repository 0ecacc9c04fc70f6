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


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """With POSEMEND_NO_SKIPS set, as in CI, a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("POSEMEND_NO_SKIPS"):
        report.outcome = "failed"
    return report
