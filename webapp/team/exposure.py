"""How far a server can be reached, which decides whether it may run without accounts."""

from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from posecore.errors import InputError
from webapp.store.project import Project
from webapp.store.team_accounts import active_admins

_DEFAULT_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Exposure:
    host: str = "127.0.0.1"
    """The address that the server binds."""
    origin: str | None = None
    """Where browsers reach it through a proxy, spelled as their `Origin` header spells it."""
    proxy: str | None = None
    """The one peer whose `X-Forwarded-For` is believed."""

    @classmethod
    def of(cls, host: str, public_url: str | None = None, proxy: str | None = None) -> "Exposure":
        if public_url is None:
            if proxy:
                raise InputError("--proxy needs --public-url, the address at which browsers reach the proxy")
            return cls(host)
        try:
            peer = str(ip_address(proxy or ("::1" if ":" in host else "127.0.0.1")))
        except ValueError as error:
            raise InputError(f"{proxy}: --proxy takes one IP address") from error
        return cls(host, _origin(public_url), peer)

    @property
    def is_local(self) -> bool:
        return self.origin is None and is_loopback(self.host)

    @property
    def is_encrypted(self) -> bool:
        return self.origin is not None and self.origin.startswith("https:")

    @property
    def is_in_the_clear(self) -> bool:
        return not self.is_local and not self.is_encrypted

    def check(self, folder: Path, **options: Any) -> None:
        """Refuse to serve others until someone can log in. `options` are those that open the project."""
        if not self.is_local and not (folder.is_dir() and _has_an_admin(folder, **options)):
            raise InputError(
                f"{self.origin or self.host}: other machines could reach this project, so it needs accounts; "
                f"make the first with: posemend user add {folder} NAME"
            )


def _has_an_admin(folder: Path, **options: Any) -> bool:
    with Project(folder, **options) as project, project.read() as session:
        return bool(active_admins(session))


def _origin(url: str) -> str:
    wrong = InputError(f"{url}: --public-url takes a scheme and a host with no path, such as https://poses.example.org")
    try:
        parts = urlsplit(url)
        name, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError as error:
        raise wrong from error
    if parts.scheme not in _DEFAULT_PORTS or not name or parts.path.strip("/") or parts.query or parts.username:
        raise wrong
    host = f"[{name}]" if ":" in name else name
    return f"{parts.scheme}://{host}" + (f":{port}" if port not in (None, _DEFAULT_PORTS[parts.scheme]) else "")
