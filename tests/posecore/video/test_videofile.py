import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import islice

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posecore.video import MemoryClip, import_clip, open_clip
from posecore.video.decoder import Decoder
from tests.posecore.video.making import OPEN_GOP, X264, number_in, numbered, remux, write_video

FRAMES = 90
KINDS = {
    "b-frames.mp4": X264,
    "b-frames.mov": X264,
    "b-frames.mkv": X264,
    "b-frames.avi": X264,
    "open-gop.mp4": OPEN_GOP,
    "open-gop.mkv": OPEN_GOP,
    "open-gop.avi": OPEN_GOP,
    "intra-refresh.mp4": X264 | {"x264-params": "intra-refresh=1"},
    "interlaced.mp4": X264 | {"flags": "+ildct"},
    "rgb.mkv": {"codec": "libx264rgb", "pixels": "rgb24", "g": "10"},
    "hevc-10-bit.mov": {"codec": "libx265", "pixels": "yuv420p10le", "x265-params": "keyint=12:log-level=none"},
    "vp8.webm": {"codec": "libvpx", "g": "10"},
    "vp9.webm": {"codec": "libvpx-vp9", "g": "10", "cpu-used": "8"},
    "mpeg4.avi": {"codec": "mpeg4", "g": "10", "bf": "2"},
    "mpeg2.mkv": {"codec": "mpeg2video", "g": "10", "bf": "2"},
    "mjpeg.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "animation.gif": {"codec": "gif", "pixels": "rgb8"},
}


def assert_shows(clip, numbers):
    """In any order before the clip was read through, in order, and backwards."""
    assert len(clip) == len(numbers)
    for index in [len(numbers) - 1, *np.random.default_rng(0).permutation(len(numbers))[:30]]:
        assert number_in(clip.read(index)) == numbers[index]
    assert [number_in(frame) for frame in clip.frames()] == list(numbers)
    assert [number_in(clip.read(index)) for index in reversed(range(len(clip)))] == list(numbers)[::-1]


def assert_exact(path, numbers):
    with open_clip(path) as plain, import_clip(path, path.with_name("stored")) as stored:
        assert_shows(plain, numbers)
        assert_shows(stored, numbers)
        np.testing.assert_array_equal(plain.times, stored.times)
        return plain.times


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "clip.mp4", FRAMES, settings=OPEN_GOP)


@pytest.fixture
def steps(monkeypatch):
    """A list that grows by one for each frame that is decoded."""
    taken, step = [], Decoder.step
    monkeypatch.setattr(Decoder, "step", lambda self: taken.append(1) or step(self))
    return taken


@pytest.mark.parametrize("name", KINDS)
def test_every_frame_has_its_number(tmp_path, name):
    times = assert_exact(write_video(tmp_path / name, FRAMES, settings=KINDS[name]), range(FRAMES))
    np.testing.assert_allclose(times, np.arange(FRAMES) / 25, atol=1e-3)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("start", [0, 500])
def test_a_variable_rate_and_a_late_start_shift_nothing(tmp_path, suffix, start):
    stamps = start + np.random.default_rng(0).integers(1, 6, FRAMES).cumsum()
    times = assert_exact(write_video(tmp_path / f"clip.{suffix}", FRAMES, stamps=stamps), range(FRAMES))
    np.testing.assert_allclose(times, (stamps - stamps[0]) / 25, atol=1e-3)


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path, video):
    def trim(number, packet):
        hidden = int(7 / (25 * packet.time_base))
        packet.pts, packet.dts = packet.pts - hidden, packet.dts - hidden

    assert_exact(remux(video, tmp_path / "trimmed.mp4", trim), range(7, FRAMES))


def test_a_recording_that_starts_between_keyframes_begins_at_its_first_whole_frame(tmp_path, video):
    assert_exact(remux(video, tmp_path / "cut.mkv", lambda number, packet: number >= 3), range(10, FRAMES))


def test_frames_with_the_same_timestamp_are_all_kept(tmp_path):
    def pair_up(number, packet):
        packet.pts = packet.dts = number // 2 * packet.duration

    source = write_video(tmp_path / "a.mp4", FRAMES, settings=X264 | {"bf": "0"})
    assert_exact(remux(source, tmp_path / "pairs.mkv", pair_up), range(FRAMES))


def test_a_single_frame_is_a_clip(tmp_path):
    assert_exact(write_video(tmp_path / "one.mp4", 1), range(1))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotation_is_applied_once(tmp_path, degrees, mirrored):
    path = write_video(
        tmp_path / "phone.mp4",
        [numbered(0b1101)],
        settings={"codec": "libx264rgb", "pixels": "rgb24", "qp": "0"},
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    upright = np.rot90(numbered(0b1101), degrees // 90)[:, :: -1 if mirrored else 1]
    for clip in open_clip(path), import_clip(path, tmp_path / "stored"):
        assert (clip.height, clip.width, 3) == upright.shape
        np.testing.assert_array_equal(clip.read(0), upright)


@pytest.mark.parametrize(
    ("aspect", "degrees", "size"), [("3/2", 0, (192, 64)), ("3/2", 90, (64, 192)), ("1001/1000", 0, (128, 64))]
)
def test_pixels_are_made_square(tmp_path, aspect, degrees, size):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        stream.set_display_rotation(degrees)

    clip = open_clip(write_video(tmp_path / "wide.mp4", 6, prepare=prepare))
    assert (clip.width, clip.height) == clip.read(5).shape[1::-1] == size
    assert number_in(np.rot90(clip.read(5), -degrees // 90)) == 5


@pytest.mark.parametrize(
    ("matrix", "full_range", "yuv"),
    [("bt709", False, (90, 110, 194)), ("smpte170m", False, (100, 104, 194)), ("bt709", True, (86, 108, 203))],
)
def test_colours_follow_the_videos_matrix_and_range(tmp_path, matrix, full_range, yuv):
    """Each triple is RGB (204, 55, 49) under that standard's own equations."""
    planes = np.broadcast_to(np.array(yuv, np.uint8)[:, None, None], (3, 368, 640)).copy()
    tags = f"colormatrix={matrix}:range={'pc' if full_range else 'tv'}:fullrange={'on' if full_range else 'off'}"
    settings = {"codec": "libx264", "pixels": "yuv444p", "preset": "ultrafast", "x264-params": tags}
    frames = [av.VideoFrame.from_ndarray(planes, "yuv444p")] * 80
    path = write_video(tmp_path / "red.mp4", frames, settings=settings, size=(640, 368))
    with import_clip(path, tmp_path / "stored") as stored:
        assert (tmp_path / "stored" / "seek.mp4").exists()
        for clip in open_clip(path), stored, stored.quick:
            np.testing.assert_allclose(clip.read(3)[100, 100], (204, 55, 49), atol=4)


def test_opening_decodes_next_to_nothing_and_a_jump_only_its_own_gop(video, steps):
    clip = open_clip(video)
    assert (len(clip), clip.fps, steps) == (FRAMES, 25, [])
    clip.read(77)
    assert len(steps) == 8
    for index in 76, 75, 70, 78:
        clip.read(index)
    assert len(steps) == 9


def test_an_avi_with_b_frames_learns_where_its_keyframes_are(tmp_path, steps):
    clip = open_clip(write_video(tmp_path / "clip.avi", FRAMES, settings=OPEN_GOP))
    clip.read(FRAMES - 1)
    steps.clear()
    assert number_in(clip.read(32)) == 32
    assert len(steps) == 3


@given(st.integers(-100, 100), st.none() | st.integers(-100, 100))
def test_frames_are_a_slice(video, start, stop):
    for clip in open_clip(video), MemoryClip([numbered(number) for number in range(FRAMES)]):
        assert [number_in(frame) for frame in clip.frames(start, stop)] == list(range(FRAMES))[start:stop]


@pytest.mark.parametrize("index", [-1, FRAMES])
def test_there_is_no_frame_outside_the_clip(video, index):
    with pytest.raises(IndexError, match="90 frames"):
        open_clip(video).read(index)


@pytest.mark.parametrize("name", ["b-frames.mp4", "rgb.mkv", "memory"])
def test_a_frame_is_the_callers_to_draw_on(tmp_path, name):
    in_memory = name == "memory"
    clip = MemoryClip([numbered(0)]) if in_memory else open_clip(write_video(tmp_path / name, settings=KINDS[name]))
    frame = clip.read(0)
    assert frame.flags.c_contiguous
    frame[:] = 255
    assert number_in(clip.read(0)) == 0


def test_threads_can_share_a_clip(video):
    clip, wanted = open_clip(video), np.random.default_rng(0).integers(0, FRAMES - 1, 300).tolist()
    with ThreadPoolExecutor(8) as threads:
        found = threads.map(lambda at: [number_in(f) for f in (clip.read(at), *clip.frames(at, at + 2))], wanted)
    assert list(found) == [[at, at, at + 1] for at in wanted]


def test_a_reader_that_stops_early_leaves_no_thread_and_decodes_little_more(video, steps):
    before = set(threading.enumerate())
    assert len(list(islice(open_clip(video).frames(), 3))) == 3
    assert set(threading.enumerate()) <= before
    assert len(steps) < 10


def test_real_footage_reads_the_same_in_any_order(shared):
    expected = {
        "intel_one-by-one-person-detection.mp4": (768, 432, 1394),
        "openpose_video.avi": (1280, 720, 205),
        "pose2sim_trial1_cam01.mp4": (1080, 1920, 100),
        "sleap_dance.mp4": (406, 720, 450),
        "sports2d_demo_vp9.mp4": (1768, 994, 230),
        "sports2d_old_demo_hevc_vfr.mp4": (1376, 910, 54),
    }
    for name, (width, height, frames) in expected.items():
        with open_clip(shared / "footage" / name) as clip:
            assert (clip.width, clip.height, len(clip)) == (width, height, frames)
            jumped = {index: zlib.adler32(clip.read(index)) for index in (frames - 1, 7)}
            assert jumped == {i: zlib.adler32(frame) for i, frame in enumerate(clip.frames()) if i in jumped}
