import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from posecore.errors import InputError
from posecore.video import ClipCache, MemoryClip, StoredClip, import_clip, importing, open_clip
from posecore.video.jpegs import JpegFrames
from tests.posecore.video.making import X264, number_in, numbered, write_video

LONG_GOP = X264 | {"g": "250"}


def shown(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "clip.mp4", 70, settings=LONG_GOP)


@pytest.fixture
def slow_to_seek(monkeypatch):
    """Treat these small videos as large ones are treated."""
    monkeypatch.setattr(importing, "_JUMP_PIXELS", 20 * 128 * 64)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("long.mp4", {"settings": LONG_GOP}),
        ("uneven.mkv", {"settings": LONG_GOP, "stamps": np.arange(70) ** 2}),
        ("odd-size.mp4", {"settings": LONG_GOP | {"pixels": "yuv444p"}, "size": (129, 65)}),
        ("turned.mp4", {"settings": LONG_GOP, "prepare": lambda stream: stream.set_display_rotation(90)}),
        ("false-keyframes.mp4", {"settings": X264 | {"x264-params": "intra-refresh=1"}}),
        ("animation.gif", {"settings": {"codec": "gif", "pixels": "rgb8"}}),
    ],
)
def test_the_seek_copy_shows_the_same_frames(tmp_path, slow_to_seek, name, options):
    path = write_video(tmp_path / name, 70, **options)
    originals = list(open_clip(path).frames())
    with import_clip(path, tmp_path / "stored") as clip:
        assert (tmp_path / "stored" / "seek.mp4").exists()
        np.testing.assert_array_equal(clip.quick.times, clip.times)
        for index in 69, 0, 31, 30, 29, 45:
            np.testing.assert_array_equal(clip.read(index), originals[index])
            for picture in clip.quick.read(index), shown(clip.jpeg(index)):
                assert np.argmax([cv2.PSNR(picture, original) for original in originals]) == index


def test_a_video_that_seeks_quickly_costs_no_copy(tmp_path, slow_to_seek):
    import_clip(write_video(tmp_path / "short-gop.mp4", 70), tmp_path / "stored")
    assert sorted(file.name for file in (tmp_path / "stored").iterdir()) == ["clip.json", "index.npz", "source"]


def test_a_stored_clip_outlives_its_source_and_a_move(tmp_path, video, slow_to_seek):
    import_clip(video, tmp_path / "a").close()
    video.unlink()
    clip = StoredClip((tmp_path / "a").rename(tmp_path / "b"))
    assert number_in(clip.read(50)) == number_in(shown(clip.jpeg(50))) == 50


def test_an_upload_is_moved_only_if_it_is_accepted(tmp_path, video):
    def cancel(done, total):
        if done == 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_clip(video, tmp_path / "media" / "1", keep="move", progress=cancel)
    assert video.exists() and not list((tmp_path / "media").iterdir())
    reports = []
    clip = import_clip(video, tmp_path / "media" / "1", keep="move", progress=lambda *report: reports.append(report))
    assert reports == [(done, 70) for done in range(1, 71)]
    assert not video.exists() and number_in(clip.read(9)) == 9


def test_import_never_replaces_a_clip(tmp_path, video):
    import_clip(video, tmp_path / "stored")
    with pytest.raises(FileExistsError):
        import_clip(video, tmp_path / "stored")


def test_a_linked_video_that_is_gone_or_changed_is_not_shown(tmp_path, video):
    with import_clip(video, tmp_path / "stored", keep="link", name="walk") as clip:
        assert number_in(clip.read(9)) == 9 and not (tmp_path / "stored" / "source").exists()
    write_video(video, [numbered(69 - number) for number in range(70)])
    with pytest.raises(InputError, match=r"walk: .* has changed"):
        StoredClip(tmp_path / "stored")
    video.unlink()
    with pytest.raises(InputError, match="walk: it is no longer at"):
        StoredClip(tmp_path / "stored")


def test_a_newer_or_broken_clip_folder_is_refused(tmp_path, video):
    folder = tmp_path / "stored"
    import_clip(video, folder).close()
    (folder / "index.npz").write_bytes(b"")
    with pytest.raises(InputError, match="missing or damaged"):
        StoredClip(folder)
    (folder / "clip.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(InputError, match="newer version"):
        StoredClip(folder)
    shutil.rmtree(folder)
    with pytest.raises(InputError, match="missing or damaged"):
        StoredClip(folder)


def test_jpegs_keep_their_colours_and_shrink_on_request(tmp_path):
    clip = import_clip(write_video(tmp_path / "red.mp4", [np.full((64, 128, 3), (200, 40, 90), "u1")]), tmp_path / "1")
    np.testing.assert_allclose(shown(clip.jpeg(0))[9, 9], (200, 40, 90), atol=5)
    assert shown(clip.jpeg(0, longest_side=32)).shape == (16, 32, 3)
    assert shown(clip.jpeg(0, longest_side=500)).shape == (64, 128, 3)
    with pytest.raises(IndexError):
        clip.jpeg(1)


def test_jpegs_are_made_ahead_in_the_direction_of_travel():
    reached = threading.Event()

    class Watched(MemoryClip):
        def read(self, index):
            if index == 25:
                reached.set()
            return super().read(index)

    jpegs = JpegFrames(Watched([numbered(number) for number in range(40)]))
    jpegs.get(30), jpegs.get(29)
    assert reached.wait(30)
    jpegs.close()


def test_a_servers_threads_get_the_right_frames_from_a_cache_that_is_too_small(tmp_path, slow_to_seek):
    for clip in range(3):
        pictures = [numbered(60 * clip + number) for number in range(60)]
        import_clip(write_video(tmp_path / "a.mp4", pictures, settings=LONG_GOP), tmp_path / str(clip)).close()
    cache, wanted = ClipCache(2), np.random.default_rng(0).integers(0, 180, 150).tolist()
    with ThreadPoolExecutor(6) as threads:
        jpegs = threads.map(lambda number: cache.get(tmp_path / str(number // 60)).jpeg(number % 60), wanted)
    assert [number_in(shown(jpeg)) for jpeg in jpegs] == wanted
    first = cache.get(tmp_path / "0")
    assert cache.get(tmp_path / "0") is first
    cache.forget(tmp_path / "0")
    assert cache.get(tmp_path / "0") is not first
    cache.close()
