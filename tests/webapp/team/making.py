"""A project with accounts, and the API as each of them would call it."""

from functools import cache

from tests.webapp.making import Api
from webapp.store.team_accounts import add_user
from webapp.team.passwords import hash_password

PASSWORD = "a password for tests"
ROLES = {"admin": "admin", "reviewer": "reviewer", "first": "labeller", "second": "labeller"}
IDS = {name: place for place, name in enumerate(ROLES, 1)}
_hashed = cache(hash_password)


def add_accounts(project):
    with project.write() as session:
        for name, role in ROLES.items():
            add_user(session, name, role, _hashed(PASSWORD))


class Browser(Api):
    """Another client of the same app, with cookies of its own. It sends the CSRF token as a page does."""

    def __init__(self, api, name=None, address="127.0.0.1"):
        self.project, self.woken, self.app, self.name = api.project, api.woken, api.app, name
        self.client = api.app.test_client()
        self.client.environ_base["REMOTE_ADDR"] = address
        if name:
            assert self.log_in(name).status_code == 200

    def log_in(self, name, password=PASSWORD):
        self.take_csrf()
        response = self.client.post("/api/session", json={"name": name, "password": password})
        self.take_csrf()
        return response

    def take_csrf(self):
        self.client.environ_base["HTTP_X_CSRF_TOKEN"] = self.get("/session")["csrf"]

    def status(self, method, path, **body):
        return self.client.open(f"/api{path}", method=method, json=body or None).status_code

    @property
    def is_in(self):
        return self.status("GET", "/project") == 200

    @property
    def cookie(self):
        return self.client.get_cookie(self.app.config["SESSION_COOKIE_NAME"])

    def copied(self):
        """A browser that holds a copy of this one's cookie."""
        other = Browser(self)
        other.client.set_cookie(self.cookie.key, self.cookie.value)
        return other

    def assign(self, clip, name, blind=False):
        return self.post("/assignments", clips=[clip], user=IDS[name], blind=blind)["clips"][0]


def script(api, token):
    made = Browser(api)
    made.client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    return made
