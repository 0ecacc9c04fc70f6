"""Training MODEC from pose files."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from posecore.detect.modec import with_finder
from posecore.detect.modec.body import ARM_JOINTS
from posecore.detect.modec.detector import confidence_clues
from posecore.detect.modec.halves import cascade_features
from posecore.detect.modec.model import CHAIN, ModecModel
from posecore.errors import InputError
from posecore.progress import Progress, no_progress
from posecore.threads import all_cores
from posecore.train.calibration import HIT, logistic
from posecore.train.examples import Person
from posecore.train.material import FEWEST_PEOPLE
from posecore.train.modec_material import Look, draw_look
from posecore.train.modec_modes import cluster_modes, fit_cascade, partner_indicators
from posecore.train.modec_svm import ModecSvm

CELL = 6
ZOOMS = 2 ** (np.arange(-2, 3) / 8)
STRICTNESS = 0.3
HELD_OUT_UNTIL = 0.7
"""For this share of the steps the last tenth of the people is kept back, so that scores are calibrated on them."""
_TORSO_WIDTHS = 1.85
"""From a shoulder to the other hip."""


def train_modec(
    people: Sequence[Person], modes: int, steps: int, seed: int = 0, progress: Progress = no_progress
) -> ModecModel:
    """`people` come from `read_torsos`."""
    if len(people) < (fewest := max(FEWEST_PEOPLE, modes)):
        raise InputError(f"{modes} modes need {fewest} poses with a head and both arms, and there are {len(people)}")
    random = np.random.default_rng(seed)
    seen, unseen = people[: -(len(people) // 10)], people[-(len(people) // 10) :]

    def looks_at(some: Sequence[Person], count: int) -> list[Look]:
        return [draw_look(some[i], random) for i in random.integers(len(some), size=count)]

    shapes, glances = [], []
    for _ in range(max(min(3 * steps, 12_000), 4 * modes)):
        (look,) = looks_at(seen, 1)
        shapes.append(look.shapes())
        glances += [cascade_features(look.image, look.torso, side) for side in range(2)]
    offsets, own = cluster_modes(np.concatenate(shapes), modes)
    unlearnt = np.zeros(0, np.float32)
    outline = ModecModel(
        **dict.fromkeys(("filters", "coarse", "springs"), unlearnt),
        offsets=offsets,
        biases=np.zeros(modes),
        pairs=np.zeros((modes, modes)),
        cascade=fit_cascade(np.array(glances), own),
        strictness=STRICTNESS,
        zooms=ZOOMS,
        cell=CELL,
        confidence=np.zeros((CHAIN, 3)),
    )
    svm = ModecSvm(outline, looks_at(seen, min(5 * steps, 1500)))
    pause = int(HELD_OUT_UNTIL * steps)
    svm.learn(seen, range(pause), steps, random, progress)
    partners = partner_indicators(own.reshape(-1, 2), modes)
    nats, pairs, confidence = _calibration(svm.model(), partners, looks_at(unseen, min(steps, 600)))
    svm.learn(people, range(pause, steps), steps, random, progress)
    model = svm.model()
    scaled = {name: np.float32(nats) * getattr(model, name) for name in ("filters", "coarse", "springs", "biases")}
    return replace(model, **scaled, pairs=pairs, confidence=confidence)


def _calibration(model: ModecModel, partners: np.ndarray, looks: list[Look]) -> tuple[float, np.ndarray, np.ndarray]:
    """The factor that makes scores log probabilities, what pairs of modes then gain, and the parts' confidence."""
    detector = with_finder(model)
    with all_cores() as pool:
        found = list(pool.map(lambda look: detector.unaided(look.image, look.torso), looks))
    trials, hits = [], []
    for look, (right, left) in zip(looks, found, strict=True):
        reach = HIT * _TORSO_WIDTHS * look.torso.width
        hits.append(
            [np.linalg.norm(o.parts - xy, axis=2) <= reach for o, xy in zip((right, left), look.chains, strict=True)]
        )
        counts = np.add.outer(*(side[:, ARM_JOINTS].sum(axis=1) for side in hits[-1])).ravel()
        together = partners[np.ix_(right.modes, left.modes)].reshape(len(counts), -1)
        trials.append((np.c_[np.add.outer(right.scores, left.scores).ravel(), together], counts == counts.max()))

    def surprise(weights: np.ndarray) -> float:
        """That the best pair of poses is among those with the most joints right."""
        scores = [(clues @ weights, best) for clues, best in trials]
        return float(sum(logsumexp(one) - logsumexp(one[best]) for one, best in scores) + weights[1:] @ weights[1:] * 5)

    weights = minimize(surprise, [3, 0, 0, 0, 0], bounds=[(1, 20), *[(0, None)] * 4], tol=1e-4).x
    offers = [replace(offer, scores=weights[0] * offer.scores) for pair in found for offer in pair]
    clues = np.array([confidence_clues(offer, int(offer.scores.argmax())) for offer in offers])
    placed = np.array(
        [hit[o.scores.argmax()] for o, hit in zip(offers, (h for pair in hits for h in pair), strict=True)]
    )
    confidence = np.array([logistic(clues[:, part, :2], placed[:, part]) for part in range(CHAIN)])
    return float(weights[0]), partners @ weights[1:], confidence
