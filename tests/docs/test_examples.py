"""Each sh and python block runs alone, in a copy of `examples_folder`.

A new example needs nothing here if it uses that folder's files. Else it fails until it has a file there, a stand-in
below, or a line in `NOT_RUN`. Run or not, `test_commands.py` parses it.
"""

import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import tomllib
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from servers import PATIENCE_SECONDS, Postgres, Server

from posecore.formats.reading import read_labels
from tests.docs.conftest import PASSWORD
from tests.docs.manual import ROOT, blocks

NOT_RUN = {
    r"pip install|models add blazepose": "it downloads",
    r"posemend (train|learn) |python (-m posecore\.train|benchmarks/)": "it takes minutes, on real data",
    r"posemend track (camera:|rtsp:)": "it needs a camera",
    r"MODEC-model\.mat": "it needs the authors' weights",
    r"\bpytest ": "it would run these tests",
    r"^dask ": "the `dask` fixture starts these, on a free port and with no dashboard",
}
"""Patterns of shell lines."""
TOOLS = "bash", "curl", "ffmpeg", "jq", "sleep"
"""An example can start no other program, but for `posemend` and `createdb`."""
OFFLINE = Path(__file__).with_name("offline")
GUARD = runpy.run_path(str(OFFLINE / "sitecustomize.py"))
PRELUDE = """
set -euo pipefail
posemend() {
    if [ "$1" != serve ]; then "$PYTHON" -m webapp "$@"; return; fi
    exec 3< <("$PYTHON" -m webapp "$@" --port 0 --no-browser)  # it serves on while the block runs
    read -r announcement <&3
    [[ $announcement == Serving* ]]
}
"""


def runnable(block):
    if block.language == "python":
        return block.code
    return "\n".join(line for line in block.commands if not any(re.search(pattern, line) for pattern in NOT_RUN))


def other_hosts(code):
    """FFmpeg and libpq do not pass Python's guard, so addresses are checked before anything runs."""
    return {urlsplit(url).hostname for url in re.findall(r"\w+://[^\s\"']+", code)} - set(GUARD["LOOPBACK"])


@pytest.fixture
def folder(examples_folder, tmp_path):
    return shutil.copytree(examples_folder, tmp_path / "here")


@pytest.fixture
def environment(folder, tmp_path):
    """With none of the caller's proxies, caches or databases."""
    (tools := tmp_path / "bin").mkdir()
    for tool in TOOLS:
        if found := shutil.which(tool):
            (tools / tool).symlink_to(found)
    # To any other host, curl needs a proxy of a kind that it does not know.
    (tmp_path / ".curlrc").write_text(f"proxy = refused://localhost\nnoproxy = {','.join(GUARD['LOOPBACK'])}\n")
    kept = {name: value for name, value in os.environ.items() if name.endswith("_NUM_THREADS")}
    return kept | {
        "HOME": str(tmp_path),
        "PATH": str(tools),
        "PYTHON": sys.executable,
        "PYTHONPATH": os.pathsep.join(map(str, (OFFLINE, ROOT))),
        "TOKEN": (folder / "token").read_text(),
    }


@pytest.fixture
def stand_ins(folder, environment, request):
    """For an address or a path in an example, a function that starts what takes its place."""

    def api(project):
        guarded = ["env", "-i", *map("=".join, environment.items())]
        return stack.enter_context(Server(folder / project, through=guarded)).address + "/api"

    def database():
        server = request.getfixturevalue("postgres")
        environment.update(PGHOST="127.0.0.1", PGPORT=str(server.port), PGUSER="posemend", PGPASSWORD=server.password)
        Path(environment["PATH"], "createdb").symlink_to(Postgres.programs() / "createdb")
        return f"@127.0.0.1:{server.port}"

    def cluster():
        (dask := request.getfixturevalue("dask")).add_worker()
        return dask.address

    with ExitStack() as stack:
        yield {
            "http://127.0.0.1:8740/api": lambda: api("my-project"),
            "https://poses.example.org/api": lambda: api("lab"),
            "https://poses.example.org": lambda: "https://localhost",
            "@db.example.org": database,
            "tcp://127.0.0.1:8786": cluster,
            "/mnt/": lambda: f"{folder}/",
            "camera:0": lambda: "walk.mp4",
        }


@pytest.mark.parametrize("block", [block for block in blocks("sh", "python") if runnable(block).strip()], ids=str)
def test_the_example_runs(block, folder, environment, stand_ins, tmp_path):
    code = runnable(block)
    needed = [tool for tool in TOOLS if re.search(rf"\b{tool} ", code)] + ["bash"] * (block.language == "sh")
    if missing := [tool for tool in needed if not shutil.which(tool)]:
        pytest.skip(f"needs {missing[0]}")
    for written, stand_in in stand_ins.items():
        if written in code:
            code = code.replace(written, stand_in())
    assert not other_hosts(code), "give that address a stand-in"

    command = [sys.executable, "-c", code] if block.language == "python" else ["bash", "-c", PRELUDE + code]
    with (log := tmp_path / "log").open("wb") as output:
        streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output}
        process = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams)
        try:
            process.communicate(f"{PASSWORD}\n{PASSWORD}\n".encode(), PATIENCE_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0, log.read_text()
    for out in re.findall(r" -o ([\w./-]+)", code):
        assert (folder / out).exists()


def test_every_block_is_of_a_known_kind():
    """The last two are not run: nginx's needs a certificate and port 443."""
    assert {block.language for block in blocks()} <= {"sh", "python", "json", "csv", "toml", "text", "nginx"}


@pytest.mark.parametrize("pattern", NOT_RUN)
def test_no_exception_outlives_its_example(pattern):
    assert any(re.search(pattern, line) for block in blocks("sh") for line in block.commands)


@pytest.mark.parametrize("block", blocks("json", "csv", "toml"), ids=str)
def test_the_example_file_is_read(block, tmp_path):
    if block.page.name in ("pose-file.md", "formats.md"):
        (tmp_path / "labels").write_text(block.code)
        assert len(read_labels(tmp_path / "labels").poses) == 1
    else:
        assert {"json": json.loads, "toml": tomllib.loads}[block.language](block.code)


def test_only_loopback_passes_the_guards():
    """On text alone: no socket is opened."""
    assert other_hosts("curl http://127.0.0.1:1/a 'ftp://me@files.invalid:21/b'") == {"files.invalid"}
    GUARD["refuse_other_hosts"]("socket.connect", (None, ("127.0.0.1", 1)))
    with pytest.raises(PermissionError):
        GUARD["refuse_other_hosts"]("socket.getaddrinfo", ("files.invalid", 21))
