"""Each of these is logged in to `api`'s project, which thus has accounts."""

import pytest

from tests.webapp.team.making import Browser, add_accounts

__all__ = ["accounts", "admin", "first", "reviewer", "second"]


@pytest.fixture
def accounts(project):
    add_accounts(project)


@pytest.fixture
def admin(api, accounts):
    return Browser(api, "admin")


@pytest.fixture
def reviewer(api, accounts):
    return Browser(api, "reviewer")


@pytest.fixture
def first(api, accounts):
    return Browser(api, "first")


@pytest.fixture
def second(api, accounts):
    return Browser(api, "second")
