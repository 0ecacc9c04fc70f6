import socket

import pytest
from click.testing import CliRunner

from webapp.cli import main


@pytest.mark.parametrize("host", ["0.0.0.0", "other.example"])
def test_only_loopback_is_served(tmp_path, host, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it must not listen"))
    result = CliRunner().invoke(main, ["serve", str(tmp_path / "made"), "--host", host])
    assert result.exit_code == 1 and "serves only this machine" in result.stderr
    assert not (tmp_path / "made").exists()


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["serve", str(tmp_path / "made"), "--port", str(port)])
    assert result.exit_code == 1 and f"port {port} is in use" in result.stderr
