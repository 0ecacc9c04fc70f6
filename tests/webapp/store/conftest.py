import pytest


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """The storage tests run on both."""
    return request.param
