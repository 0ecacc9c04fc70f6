import zipfile

import pytest
from PIL import Image

from posecore.errors import InputError
from posecore.video import images, import_clip, open_clip
from tests.posecore.video.making import number_in, numbered


def write_frames(folder, names):
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(numbered(number)).save(folder / name)
    return folder


def zipped(folder, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path := folder.with_suffix(".zip"), "w", compression) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder.parent))
    return path


@pytest.fixture(params=["folder", "zip"])
def packed(request):
    return zipped if request.param == "zip" else lambda folder: folder


@pytest.mark.parametrize(
    "names",
    [
        ["1.jpg", "2.jpg", "10.jpg", "11.JPG", "100.png"],
        ["take2_9.png", "Take2_10.png", "take10_1.png"],
        ["frame (1).webp", "frame (02).bmp", "frame (3).tif"],
    ],
)
def test_frames_come_in_natural_order_without_the_junk(tmp_path, packed, names):
    folder = write_frames(tmp_path / "frames", names)
    (folder / "__MACOSX").mkdir()
    for junk in ".DS_Store", "._1.jpg", "Thumbs.db", "labels.json", "__MACOSX/1.jpg":
        (folder / junk).write_bytes(b"junk")
    source = packed(folder)
    for clip in open_clip(source), import_clip(source, tmp_path / "stored"):
        with clip:
            assert (clip.width, clip.height, clip.fps) == (128, 64, 30)
            assert [number_in(frame) for frame in clip.frames()] == list(range(len(names)))
            assert number_in(clip.read(2)) == 2


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "no frames"),
        (["1.jpg", "cover.jpg"], "cover.jpg' has no number"),
        (["1.jpg", "01.png"], "have the same number"),
    ],
)
def test_an_order_in_doubt_is_refused(tmp_path, packed, names, cause):
    (tmp_path / "frames").mkdir()
    with pytest.raises(InputError, match=cause):
        open_clip(packed(write_frames(tmp_path / "frames", names)))


@pytest.mark.parametrize("fault", ["size", "cut"])
def test_import_names_the_bad_frame(tmp_path, packed, fault):
    folder = write_frames(tmp_path / "frames", ["1.jpg", "2.jpg", "3.jpg"])
    if fault == "size":
        Image.new("RGB", (10, 20)).save(folder / "3.jpg")
    else:
        (folder / "3.jpg").write_bytes((folder / "3.jpg").read_bytes()[:1200])
    with pytest.raises(InputError, match=r"^walk: .*3\.jpg'.*(is 10x20|truncated)"):
        import_clip(packed(folder), tmp_path / "media" / "1", name="walk")
    assert not list((tmp_path / "media").iterdir())


def test_two_clips_in_one_zip_are_not_run_together(tmp_path):
    with pytest.raises(InputError, match="several folders"):
        open_clip(zipped(write_frames(tmp_path / "frames", ["a/1.jpg", "b/2.jpg"])))


def test_zips_that_cannot_be_read_safely_are_refused(tmp_path, monkeypatch):
    folder = write_frames(tmp_path / "frames", ["1.bmp"])
    with pytest.raises(InputError, match="compression is not supported"):
        open_clip(zipped(folder, zipfile.ZIP_BZIP2))

    path = zipped(folder)
    content = path.read_bytes()
    record = content.index(b"PK\x01\x02")
    for changed, cause in [
        (content[:-30], "truncated"),
        (content[: record + 8] + b"\x01" + content[record + 9 :], "password"),
        (content[: record + 23] + b"\x01" + content[record + 24 :], "overlap"),
        (content[:200] + bytes(50) + content[250:], "damaged"),
    ]:
        path.write_bytes(changed)
        with pytest.raises(InputError, match=cause):
            open_clip(path)

    monkeypatch.setattr(images, "MAX_IMAGE_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        open_clip(zipped(folder))
