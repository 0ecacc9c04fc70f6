"""Noticing that the scene has cut, or that nothing in it has changed."""

import cv2
import numpy as np

_THUMBNAIL = (32, 24)
_CUT = 22.0
"""The mean change of a thumbnail's pixels at a cut, beyond thrice the recent mean."""
_STIR = 12


def thumbnail(image: np.ndarray) -> np.ndarray:
    sparse = cv2.resize(image, (4 * _THUMBNAIL[0], 4 * _THUMBNAIL[1]), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(sparse, _THUMBNAIL, interpolation=cv2.INTER_AREA)


class Scene:
    """Watches frames in the order in which they are tracked."""

    def __init__(self) -> None:
        self.now: np.ndarray | None = None
        self.cut = False
        """Whether the last frame seen began a new shot."""
        self._usual_change = 0.0

    def see(self, image: np.ndarray) -> None:
        before, self.now = self.now, thumbnail(image)
        change = 0.0 if before is None else float(cv2.absdiff(before, self.now).mean())
        self.cut = change > _CUT + 3 * self._usual_change
        self._usual_change += 0.3 * (min(change, _CUT) - self._usual_change)

    def stirred_since(self, then: np.ndarray | None) -> bool:
        """Whether anything has moved since `now` was `then`. If not, searching again would find the same."""
        return then is None or self.now is None or int((cv2.absdiff(then, self.now) > _STIR).sum()) > 3
