"""From a decoded frame to the upright RGB picture."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from av import VideoFrame
from av.sidedata.sidedata import Type
from av.video.reformatter import VideoReformatter

# Editors that crop a video leave aspects such as 1377:1376, which are not worth resampling every frame for.
_SQUARE_ENOUGH = 0.005


@dataclass(frozen=True)
class Geometry:
    """The size of the upright picture, and the steps to it: stretch, transpose, then flip."""

    width: int
    height: int
    transposed: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of(cls, frame: VideoFrame, pixel_aspect: float) -> Self:
        width, height = frame.width, frame.height
        if abs(pixel_aspect - 1) > _SQUARE_ENOUGH:
            width = max(1, round(width * pixel_aspect))
        matrix = frame.side_data.get(Type.DISPLAYMATRIX)
        if matrix is None:
            return cls(width, height)
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()  # (x, y) goes to (ax + cy, bx + dy)
        if abs(b) > abs(a):
            return cls(height, width, True, c < 0, b < 0)
        return cls(width, height, False, a < 0, d < 0)

    def picture(self, frame: VideoFrame, converter: VideoReformatter) -> np.ndarray:
        """The colour matrix and range are the frame's own. A frame of another size is scaled to the clip's."""
        width, height = (self.height, self.width) if self.transposed else (self.width, self.height)
        converted = converter.reformat(frame, width, height, "rgb24", threads=1)
        rgb: np.ndarray = converted.to_ndarray()
        if self.transposed:
            rgb = cv2.transpose(rgb)
        if self.flip_x or self.flip_y:
            return cv2.flip(rgb, -1 if self.flip_x and self.flip_y else int(self.flip_x))
        # An RGB video's frame needs no conversion, and its pixels still belong to the decoder.
        return rgb.copy() if converted is frame else np.ascontiguousarray(rgb)
