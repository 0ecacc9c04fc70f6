import pytest
from click.testing import CliRunner

from tests.webapp.team.making import PASSWORD, Browser, script
from webapp.cli import main


@pytest.fixture
def user(project):
    def run(action, *arguments, typed=f"{PASSWORD}\n" * 2):
        return CliRunner().invoke(main, ["user", action, str(project.folder), *arguments], input=typed)

    return run


def test_accounts_are_managed_under_a_running_server(api, user):
    assert "no accounts" in user("list").stdout
    added = user("add", "Owner")
    assert "Added owner as admin" in added.stdout and PASSWORD not in added.output
    assert "as labeller" in user("add", "helper", "--password-stdin").stdout
    helper, token = Browser(api, "helper"), script(api, user("token", "helper", "--for", "export").stdout.strip())
    user("role", "helper", "reviewer")
    assert token.status("GET", "/clips/1") == 200
    assert user("list").stdout == "helper: reviewer\n  token 2: export\nowner: admin\n"
    user("revoke", "2")
    user("password", "helper", "--password-stdin", typed=" spaces count too \r\n")
    assert not token.is_in and not helper.is_in
    user("disable", "helper")
    assert helper.log_in("helper", " spaces count too ").status_code == 403
    user("enable", "helper")
    assert helper.log_in("helper", " spaces count too ").status_code == 200


@pytest.mark.parametrize(
    ("arguments", "typed", "message"),
    [
        (["add", "owner", "--password-stdin"], "", "12 to 256"),
        (["add", "owner", "--role", "labeller", "--password-stdin"], PASSWORD, "must be an admin"),
        (["disable", "nobody"], "", "no such account"),
        (["revoke", "7"], "", "no token 7"),
    ],
)
def test_a_mistake_is_one_line_and_makes_no_account(api, user, arguments, typed, message):
    result = user(*arguments, typed=typed)
    assert result.exit_code == 1 and message in result.stderr and len(result.stderr.splitlines()) == 1
    assert api.get("/session")["accounts"] is False
