from pathlib import Path

import av
import numpy as np
import pytest

from posecore.errors import InputError
from posecore.video import import_clip, limits, open_clip
from tests.posecore.video.making import X264, number_in, write_video

WHOLE = {
    "index-last.mp4": {},
    "index-first.mp4": {"muxer": {"movflags": "faststart"}},
    "fragments.mp4": {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "clip.mov": {},
    "clip.avi": {},
    "clip.mkv": {},
    "live.webm": {"muxer": {"live": "1"}, "settings": {"codec": "libvpx"}},
    "clip.gif": {"settings": {"codec": "gif", "pixels": "rgb8"}},
}


def assert_refused(path, cause):
    """By the command line's reader and by import, which leaves nothing behind."""
    media = path.parent / "media"
    with pytest.raises(InputError, match=cause) as refusal:
        list(open_clip(path).frames())
    assert str(refusal.value).startswith(f"{path}: ") and "\n" not in str(refusal.value)
    with pytest.raises(InputError, match=f"^upload: .*{cause}"):
        import_clip(path, media / "1", name="upload")
    assert not list(media.glob("*"))


@pytest.mark.parametrize("name", WHOLE)
def test_a_truncated_file_is_refused(tmp_path, name):
    path = write_video(tmp_path / name, **WHOLE[name])
    content = path.read_bytes()
    assert len(open_clip(path)) == 40
    for share in 0.2, 0.5, 0.9:
        path.write_bytes(content[: int(share * len(content))])
        assert_refused(path, "truncated")


@pytest.mark.parametrize("name", ["index-last.mp4", "clip.avi", "clip.mkv", "clip.gif"])
def test_a_trailer_after_the_end_is_no_truncation(tmp_path, name):
    path = write_video(tmp_path / name, **WHOLE[name])
    path.write_bytes(path.read_bytes() + b"camera maker's trailer")
    assert len(list(open_clip(path).frames())) == 40


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"notes", "not a video"), (b"\0" * 99, "not a video")])
def test_what_is_no_video_is_refused(tmp_path, content, cause):
    (tmp_path / "clip.mp4").write_bytes(content)
    assert_refused(tmp_path / "clip.mp4", cause)


def test_a_missing_file_is_named(tmp_path):
    assert_refused(tmp_path / "gone.mp4", "no such file")


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(tmp_path / "song.mp4"), "w") as container:
        stream = container.add_stream("aac", rate=8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence) + stream.encode(None))
    assert_refused(tmp_path / "song.mp4", "no video")


def test_damage_in_the_middle_is_an_error_and_not_a_shorter_clip(tmp_path):
    path = write_video(tmp_path / "clip.mp4")
    with av.open(str(path)) as container:
        place, size = [(packet.pos, packet.size) for packet in container.demux(video=0)][25]
    content = bytearray(path.read_bytes())
    content[place : place + size] = b"\xff" * size
    path.write_bytes(content)
    assert_refused(path, "damaged near frame 2[0-9]")


@pytest.mark.parametrize("suffix", ["mp4", "m3u8", "ffconcat"])
@pytest.mark.parametrize(
    "playlist", ["ffconcat version 1.0\nfile other.mp4\n", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.mp4\n"]
)
def test_a_playlist_never_reaches_ffmpeg(tmp_path, monkeypatch, playlist, suffix):
    write_video(tmp_path / "other.mp4", 3)
    (tmp_path / f"list.{suffix}").write_text(playlist)
    monkeypatch.setattr(av, "open", lambda *_, **__: pytest.fail("FFmpeg was given the playlist"))
    assert_refused(tmp_path / f"list.{suffix}", "not a video")


@pytest.mark.parametrize("name", ["concat:other.mp4", "run 1.2 [final] 50%d é.mkv", "no suffix"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    write_video(tmp_path / "other.mp4", 3)
    write_video(tmp_path / "clip.mp4", 5, settings=X264).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert [number_in(frame) for frame in open_clip(Path(name)).frames()] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("limit", "value"), [("MAX_FRAMES", 39), ("MAX_SIDE", 127), ("MAX_PIXELS", 8000)])
def test_limits_are_kept(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    assert_refused(write_video(tmp_path / "clip.mp4"), "the limit of")


@pytest.mark.parametrize("name", ["camera.avi", "camera.mp4", "camera.mkv"])
def test_a_title_that_is_not_utf8_does_no_harm(tmp_path, name):
    def entitle(stream):
        stream.metadata["title"] = stream.container.metadata["title"] = "Cafe-title"

    path = write_video(tmp_path / name, 5, prepare=entitle)
    assert b"Cafe-title" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Cafe-title", b"Caf\xe9-title"))
    with open_clip(path) as clip:
        assert len(list(clip.frames())) == 5
