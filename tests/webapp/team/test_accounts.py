import io
import logging
import os
import time
import zipfile

import pytest
from sqlalchemy import select, update

from posecore.progress import no_progress
from tests.webapp.fixtures import on_both_databases, on_sqlite
from tests.webapp.making import WRIST, Api, ClipApi
from tests.webapp.team.making import IDS, PASSWORD, Browser, add_accounts, script
from webapp.actions.backup import back_up
from webapp.store.team_tables import Credential, User
from webapp.team.callers import SESSION_KEY

OTHER_PASSWORD = "another long password"


def expire(project, kind):
    with project.write() as session:
        session.execute(update(Credential).filter_by(kind=kind).values(expires_at=time.time() - 1))


def test_one_person_on_loopback_needs_no_login_and_gets_no_cookie(api):
    assert api.get("/session")["accounts"] is False
    assert "Set-Cookie" not in api.client.get("/").headers
    assert api.client.get("/login").location == "/"
    assert "posemend user add" in api.refusal("/users", name="someone", role="admin", password=PASSWORD)


def test_the_first_account_closes_a_running_loopback_server(api, project):
    assert api.client.get("/api/project").status_code == 200
    add_accounts(project)
    assert api.client.get("/api/project").status_code == 401
    assert api.client.get("/clips/1?frame=3").location == "/login?next=/clips/1?frame%3D3"


def test_a_wrong_name_password_or_disabled_account_get_one_answer(api, admin):
    admin.status("PATCH", f"/users/{IDS['second']}", disabled=True)
    tries = [("first", OTHER_PASSWORD), ("first", ""), ("nobody", PASSWORD), ("nobody", ""), ("second", PASSWORD)]
    browser = Browser(api)
    answers = {(got.status_code, got.text) for got in (browser.log_in(*attempt) for attempt in tries)}
    assert len(answers) == 1 and answers.pop()[0] == 403 and not browser.is_in


def test_names_ignore_case_and_passwords_how_an_accent_was_typed(api, admin):
    admin.post("/users", name="Zoë", role="labeller", password="caf\u00e9 au lait chaud")
    assert Browser(api).log_in(" ZOE\u0308", "cafe\u0301 au lait chaud").json["user"]["name"] == "zoë"


@pytest.mark.parametrize(
    ("name", "password", "message"),
    [
        ("FIRST", PASSWORD, "already"),
        ("two words", PASSWORD, "letters"),
        ("<b>", PASSWORD, "letters"),
        ("a", "b", "12"),
    ],
)
def test_a_bad_account_is_refused(admin, name, password, message):
    assert message in admin.refusal("/users", name=name, role="labeller", password=password)


def test_the_cookie_is_kept_from_scripts_and_other_sites(first):
    assert first.cookie.http_only and first.cookie.same_site == "Lax"


def test_nothing_from_before_a_login_works_after_it(api, accounts):
    browser = Browser(api)
    browser.take_csrf()
    planted, old_csrf = browser.copied(), browser.client.environ_base["HTTP_X_CSRF_TOKEN"]
    browser.log_in("admin")
    assert not planted.is_in
    assert browser.client.post("/api/uploads", environ_overrides={"HTTP_X_CSRF_TOKEN": old_csrf}).status_code == 401


@on_both_databases
def test_logging_out_ends_the_session_for_every_copy_of_its_cookie(api, first):
    copy, elsewhere = first.copied(), Browser(api, "first")
    assert copy.is_in and first.status("DELETE", "/session") == 200
    assert not copy.is_in and not first.is_in and elsewhere.is_in


def test_a_session_outlives_the_server_but_not_its_time(project, first):
    restarted = Browser(Api(project))
    restarted.client.set_cookie(first.cookie.key, first.cookie.value)
    assert restarted.is_in
    expire(project, "session")
    assert not restarted.is_in


def test_changing_a_password_ends_the_other_sessions(api, first):
    copy, elsewhere = first.copied(), Browser(api, "first")
    assert "wrong" in first.refusal("/password", old=OTHER_PASSWORD, new=OTHER_PASSWORD)
    first.post("/password", old=PASSWORD, new=OTHER_PASSWORD)
    assert first.is_in and not copy.is_in and not elsewhere.is_in
    assert elsewhere.log_in("first").status_code == 403
    assert elsewhere.log_in("first", OTHER_PASSWORD).status_code == 200


def test_an_admins_reset_ends_their_sessions(admin, first):
    assert admin.status("PATCH", f"/users/{IDS['first']}", password=OTHER_PASSWORD) == 200
    assert not first.is_in and first.log_in("first", OTHER_PASSWORD).status_code == 200


@on_both_databases
def test_disabling_ends_sessions_and_tokens_for_good(api, admin, first):
    token = script(api, first.post("/tokens", name="script")["secret"])
    for disabled in (True, False):
        assert admin.status("PATCH", f"/users/{IDS['first']}", disabled=disabled) == 200
        assert not first.is_in and not token.is_in
    assert first.log_in("first").status_code == 200


def test_a_new_role_holds_at_once(admin, reviewer):
    admin.status("PATCH", f"/users/{IDS['reviewer']}", role="labeller")
    assert reviewer.status("GET", "/clips/1") == 403


@pytest.mark.parametrize("change", [{"disabled": True}, {"role": "reviewer"}], ids=str)
def test_the_last_admin_stays(admin, change):
    assert admin.status("PATCH", f"/users/{IDS['admin']}", **change) == 422
    admin.status("PATCH", f"/users/{IDS['reviewer']}", role="admin")
    assert admin.status("PATCH", f"/users/{IDS['admin']}", **change) == 200


def test_a_token_acts_as_its_owner_until_it_is_revoked(api, admin, first):
    admin.assign(1, "first")
    made = first.post("/tokens", name="script")
    token = script(api, made["secret"])
    assert ClipApi(token, 1).label(0, {WRIST: (1, 2)})["author"] == "first"
    assert token.status("GET", "/clips/2") == token.status("POST", "/tokens", name="another") == 403
    assert token.cookie is None and made["secret"] not in str(admin.get("/tokens"))
    assert admin.status("DELETE", f"/tokens/{made['id']}") == 200 and not token.is_in


def test_a_token_can_expire(api, project, first):
    made = first.post("/tokens", name="script", days=2)
    assert made["expires_at"] - made["created_at"] == pytest.approx(2 * 24 * 3600, abs=60)
    expire(project, "token")
    assert not script(api, made["secret"]).is_in


def test_what_the_database_holds_lets_nobody_in(api, project, first):
    first.post("/tokens", name="script")
    with project.read() as session:
        stored = [*session.scalars(select(Credential.digest)), session.get(User, IDS["first"]).password_hash]
    assert not any(script(api, secret).is_in for secret in [*stored, "", "é"])
    assert stored[-1].startswith("$argon2id$")


def test_wrong_passwords_are_limited_by_name_and_address(api, accounts):
    guesser = Browser(api, address="192.0.2.1")
    assert [guesser.log_in("first", f"guess {n}").status_code for n in range(6)] == [403] * 5 + [429]
    refused = guesser.log_in("FIRST")
    assert refused.status_code == 429 and 0 < int(refused.headers["Retry-After"]) <= 300
    assert Browser(api, "first", "192.0.2.2").is_in and Browser(api, "second", "192.0.2.1").is_in


@pytest.mark.parametrize(("limit", "name", "address"), [(30, "name{}", "192.0.2.1"), (100, "first", "192.0.2.{}")])
def test_so_are_many_names_from_one_address_and_one_name_from_many(api, accounts, limit, name, address):
    for n in range(limit - 1):
        api.app.extensions["posemend"].throttle.count_failure(name.format(n), address.format(n))
    browser = Browser(api, address=address.format(200))
    assert [browser.log_in("first", OTHER_PASSWORD).status_code for _ in range(2)] == [403, 429]


@on_sqlite
def test_no_secret_is_in_the_files_an_export_a_backup_or_the_log(api, project, admin, truth, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    token = admin.post("/tokens", name="script")["secret"]
    Browser(api).log_in(OTHER_PASSWORD)  # typed into the wrong box
    ClipApi(admin, 2).label_from(truth, [0])
    job = admin.finish(admin.post("/exports", images=False))
    back_up(project.folder, tmp_path / "backup.zip", no_progress)
    with admin.client.session_transaction() as cookie:
        secrets = [PASSWORD, OTHER_PASSWORD, token, cookie["_user_id"], (project.folder / SESSION_KEY).read_text()]

    def unpacked(content):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    export = unpacked(admin.client.get(f"/api/exports/{job['id']}.zip").data)
    files = [file.read_bytes() for file in project.folder.rglob("*") if file.is_file() and file.name != SESSION_KEY]
    everything = b"".join([export, unpacked((tmp_path / "backup.zip").read_bytes()), caplog.text.encode(), *files])
    assert not [secret for secret in secrets if secret.encode() in everything]
    assert b"argon2" not in export + caplog.text.encode()
    assert os.name == "nt" or (project.folder / SESSION_KEY).stat().st_mode & 0o077 == 0
