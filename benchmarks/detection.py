"""The part model on stills.

accuracy   the judge's PCK on stills/lsp_test
search     the exact full search of 256x256 pixels, beside the bare matrix product that its filters amount to
"""

from pathlib import Path

import cv2
import numpy as np
from judging import SHARED, judge, posemend, run_parts, seconds

from posecore.detect import load_detector
from posecore.video import read_image


def accuracy(folder: Path) -> None:
    cost = posemend("detect", SHARED / "stills/lsp_test", "--detector", "yang", "-o", folder / "lsp.json")
    judge("stills", SHARED / "stills/lsp_test.json", folder / "lsp.json")
    print(f"{cost.seconds:.0f} s, {cost.megabytes:.0f} MB")


def search(folder: Path) -> None:
    detector = load_detector("yang", SHARED / "models/PARSE_model.mat")
    image = cv2.resize(read_image(SHARED / "reference/images/im0101.png"), (256, 256))
    random = np.random.default_rng(0)
    windows, filters = random.random((35180, 800), np.float32), random.random((800, 156), np.float32)
    # Each in a block of its own, since BLAS's threads spin on for a while after a product.
    searches = np.median([seconds(detector.search, image, 1) for _ in range(41)])
    products = np.median([seconds(np.matmul, windows, filters) for _ in range(41)])
    print(f"search {1000 * searches:.1f} ms, product {1000 * products:.1f} ms: {searches / products:.2f}x (target 2x)")


if __name__ == "__main__":
    run_parts(__doc__, accuracy, search)
