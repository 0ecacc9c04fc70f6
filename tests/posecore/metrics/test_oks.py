import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posecore.formats.coco import read_coco
from posecore.metrics import pair_sets, score
from posecore.skeleton import COCO17

coco = pytest.importorskip("pycocotools.coco")
cocoeval = pytest.importorskip("pycocotools.cocoeval")


def crowded_stills(random):
    """Labels and predictions with misses, doubles, false alarms, crowds, and people without joints."""
    labels, guesses = [], []
    for image in range(1, 7):
        for _ in range(random.integers(image == 1, 4)):
            size = random.uniform(40, 200)
            corner = random.uniform(0, 200, 2)
            xy = corner + size * random.random((17, 2))
            ordinary = not labels or random.random() < 0.8
            state = random.choice(3, 17, p=(0.2, 0.2, 0.6)) * (ordinary or random.random() < 0.5)
            labels.append(
                {
                    "image_id": image,
                    "keypoints": np.c_[xy * (state > 0)[:, None], state].ravel().tolist(),
                    "num_keypoints": int((state > 0).sum()),
                    "area": size**2 * random.uniform(0.3, 1),
                    "bbox": [*corner, size, size],
                    "iscrowd": int(not ordinary and state.any()),
                }
            )
            for _ in range(random.integers(not guesses, 3)):
                guess = xy + random.normal(0, size * random.uniform(0.01, 0.12), (17, 2))
                guesses.append(
                    {
                        "image_id": image if random.random() < 0.9 else 6,
                        "keypoints": np.c_[guess, np.full(17, 2)].ravel().tolist(),
                        "score": round(random.random(), 1),
                    }
                )
    return [[entry | {"id": n, "category_id": 1} for n, entry in enumerate(side, 1)] for side in (labels, guesses)]


@given(st.integers(0, 10**6))
def test_oks_ap_agrees_with_pycocotools(tmp_path_factory, seed):
    folder = tmp_path_factory.mktemp("oks")
    labels, guesses = crowded_stills(np.random.default_rng(seed))
    head = {
        "info": {},
        "images": [{"id": n, "file_name": f"{n}.jpg", "width": 400, "height": 400} for n in range(1, 7)],
        "categories": [{"id": 1, "name": "person", "keypoints": COCO17.joints}],
    }
    for name, annotations in ("truth", labels), ("guess", guesses):
        (folder / name).write_text(json.dumps(head | {"annotations": annotations}))
    paired = pair_sets("stills", read_coco(folder / "truth"), {"guess": read_coco(folder / "guess")})
    ours = score([paired]).layers["guess"]

    truth = coco.COCO(folder / "truth")
    theirs = cocoeval.COCOeval(truth, truth.loadRes(guesses), "keypoints")
    theirs.evaluate()
    theirs.accumulate()
    theirs.summarize()
    assert [ours.oks_ap, ours.oks_ap50, ours.oks_ap75] == pytest.approx(theirs.stats[:3], abs=1e-9)
