"""What a batch skips and redoes."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import click
import pytest

from posecore.errors import InputError
from webapp.cli.batch import for_each_clip

worked_on = []


@dataclass(frozen=True)
class Copying:
    setting: int = 1
    model: Path | None = None

    def __call__(self, video, keys, target):
        worked_on.append(video.stem)
        target.write_text(json.dumps({"info": {}, "video": video.read_text()}))
        if fault := {"refused": InputError(f"{video}: no"), "bug": KeyError(7)}.get(video.read_text()):
            raise fault


@pytest.fixture
def run(tmp_path):
    for folder, suffix in ("in", "mp4"), ("keys", "json"):
        (tmp_path / folder).mkdir()
        for name in "abc":
            (tmp_path / folder / f"{name}.{suffix}").write_text(name)

    def run(work=None, out="out", **options):
        worked_on.clear()
        for_each_clip(tmp_path / "in", tmp_path / "keys", tmp_path / out, work or Copying(), **options)
        return "".join(worked_on)

    return run


def test_only_what_is_missing_or_out_of_date_is_done_again(run, tmp_path):
    assert (run(), run(), run(again=True)) == ("abc", "", "abc")
    (tmp_path / "keys/a.json").write_text("mended")
    (tmp_path / "out/c.json").write_text('{"info": {"made')
    assert run() == "ac"
    (tmp_path / "out/a.json").unlink()
    was = (video := tmp_path / "in/b.mp4").stat()
    video.write_text("B")
    os.utime(video, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert run() == "ab"
    assert (run(Copying(setting=2)), run(Copying(setting=2))) == ("abc", "")


def test_a_model_counts_by_its_contents(run, tmp_path):
    (model := tmp_path / "model").write_text("one")
    assert run(Copying(model=model)) == "abc"
    model = model.rename(tmp_path / "moved")
    assert run(Copying(model=model)) == ""
    model.write_text("two")
    assert run(Copying(model=model)) == "abc"


def test_failures_stop_nothing_and_are_listed_and_tried_again(run, tmp_path, capsys):
    (tmp_path / "in/a.mp4").write_text("refused")
    (tmp_path / "in/b.mp4").write_text("bug")
    with pytest.raises(click.exceptions.Exit):
        run()
    printed = capsys.readouterr()
    assert printed.out == "Done: 1. Skipped, as done before: 0. Failed: 2.\n  a.mp4\n  b.mp4\n"
    assert f"{tmp_path / 'in/b.mp4'}: KeyError: 7" in printed.err
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["c.json"]
    for name in "ab":
        (tmp_path / f"in/{name}.mp4").write_text(name)
    assert run() == "ab"


def test_the_keys_are_never_replaced(run, tmp_path):
    with pytest.raises(click.exceptions.Exit):
        run(out="keys")
    assert (tmp_path / "keys/a.json").read_text() == "a"
