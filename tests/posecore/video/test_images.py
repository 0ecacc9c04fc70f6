import numpy as np
import pytest
from PIL import ExifTags, Image

from posecore.errors import InputError
from posecore.video import limits, read_image
from tests.posecore.video.making import number_in, numbered


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (6, 1), (3, 2), (8, 3)])
def test_exif_rotation_is_applied(tmp_path, orientation, turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(np.rot90(numbered(13), turns)).save(tmp_path / "phone.jpg", exif=exif)
    picture = read_image(tmp_path / "phone.jpg")
    assert (picture.shape, number_in(picture)) == ((64, 128, 3), 13)


@pytest.mark.parametrize(
    ("name", "mode", "stored", "rgb"),
    [
        ("a.png", "RGB", (200, 30, 10), (200, 30, 10)),
        ("a.png", "RGBA", (200, 30, 10, 255), (200, 30, 10)),
        ("a.png", "P", (200, 30, 10), (200, 30, 10)),
        ("a.png", "L", 90, (90, 90, 90)),
        ("a.png", "I;16", 90 * 257, (90, 90, 90)),
        ("a.tif", "CMYK", (0, 255, 255, 0), (255, 0, 0)),
    ],
)
def test_every_kind_of_pixel_becomes_rgb(tmp_path, name, mode, stored, rgb):
    Image.new(mode, (4, 3), stored).save(tmp_path / name)
    picture = read_image(tmp_path / name)
    assert picture.dtype == np.uint8 and picture.flags.writeable
    np.testing.assert_array_equal(picture, np.full((3, 4, 3), rgb))


def test_bad_pictures_are_named_with_the_cause(tmp_path, monkeypatch):
    path = tmp_path / "a.png"
    with pytest.raises(InputError, match=r"a\.png: No such file"):
        read_image(path)
    Image.fromarray(numbered(1)).save(path)
    whole = path.read_bytes()
    for content, cause in (b"", "empty"), (b"text", "not a picture"), (whole[:900], "truncated"):
        path.write_bytes(content)
        with pytest.raises(InputError, match=rf"a\.png: .*{cause}"):
            read_image(path)
    path.write_bytes(whole)
    monkeypatch.setattr(limits, "MAX_SIDE", 100)
    with pytest.raises(InputError, match="128x64, over the limit"):
        read_image(path)
