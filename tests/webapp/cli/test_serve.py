import socket

import pytest
from click.testing import CliRunner

from webapp.cli import main


@pytest.mark.parametrize("option", ["--host=0.0.0.0", "--host=", "--host=other.example", "--public-url=https://a.test"])
def test_only_loopback_is_served_without_accounts(tmp_path, project, option, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it must not listen"))
    for folder in (tmp_path / "made", project.folder):
        result = CliRunner().invoke(main, ["serve", str(folder), option])
        assert result.exit_code == 1 and "posemend user add" in result.stderr
    assert not (tmp_path / "made").exists()


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["serve", str(tmp_path / "made"), "--port", str(port)])
    assert result.exit_code == 1 and f"port {port} is in use" in result.stderr
