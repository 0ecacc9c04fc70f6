from tests.webapp.team.fixtures import *  # noqa: F403
