import cv2
import numpy as np
import pytest

from posecore.propagate.flow import block_flows
from posecore.propagate.pixels import block_difference, shades, strips
from tests.posecore.propagate.making import texture


def test_a_blocks_difference_is_the_sum_over_its_bytes():
    first, second = np.random.default_rng(0).integers(0, 256, (2, 20, 24, 4), np.uint8)
    found = block_difference(strips(first), 5, 9, strips(second), 17, 6)
    assert found == abs(first[5:13, 1:9].astype(int) - second[2:10, 13:21]).sum()


def test_a_block_far_beyond_the_picture_reads_its_corner():
    image = np.random.default_rng(0).integers(0, 256, (20, 24, 4), np.uint8)
    found = block_difference(strips(image), 4, 4, strips(image), 10**6, -(10**6))
    assert found == abs(image[:8, :8].astype(int) - image[0, -1]).sum()


@pytest.mark.parametrize("shift", [0j, 0.4 - 0.3j, -2.5 + 1j, 14 - 9j])
def test_a_shift_is_found_both_ways_to_a_fraction_of_a_pixel(shift):
    scene = cv2.addWeighted(texture(96, 96, 0), 0.5, cv2.resize(texture(24, 24, 1), (96, 96)), 0.5, 0)
    moved = cv2.warpAffine(scene, np.array([[1.0, 0, shift.real], [0, 1, shift.imag]]), (96, 96))
    flows = block_flows(np.array([shades(scene), shades(moved)]))[..., 6:-6, 6:-6]
    assert np.median(abs(flows[0, 0] - shift)) < 0.15 and np.median(abs(flows[1, 1] + shift)) < 0.15


def test_a_thin_limb_keeps_its_own_motion():
    images = np.array([texture(64, 64, 0) // 2] * 2)
    images[0, 8:56, 20:28] = images[1, 8:56, 25:33] = 128 + texture(48, 8, 1) // 2
    flow = block_flows(np.array([shades(image) for image in images]))[0, 0]
    assert np.median(abs(flow[3:13, 5:7] - 5)) < 0.3 and np.median(abs(flow[:, :5])) < 0.3


def test_images_that_the_kernel_would_overrun_are_refused():
    with pytest.raises(ValueError, match="12x16"):
        block_flows(np.zeros((2, 16, 12, 4), np.uint8))
