"""The belief in one arm's mode from frame to frame: equations 7 and 12, with one particle for each mode."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from posecore.detect.modec.modes import Offer
from posecore.track.tcdbn.dynamics import Dynamics, state_clues
from posecore.track.tcdbn.settings import LONGEST_WINDOW, Settings

_USUAL_FPS = 30.0
_RATE_MEMORY = 15
_LEAST = 1e-30


class Chain:
    """What both arms' filters share: the modes in use, the frame rate so far, and the transitions at that rate."""

    def __init__(self, dynamics: Dynamics, mode_poses: np.ndarray, settings: Settings) -> None:
        self.dynamics, self.settings, self._mode_poses = dynamics, settings, mode_poses
        self.used = dynamics.covering(mode_poses, settings.modes or len(mode_poses))
        self.time = -np.inf
        self._gaps = deque[float](maxlen=_RATE_MEMORY)
        self._set_rate(_USUAL_FPS)

    def tick(self, time: float) -> None:
        """A new frame. The rate is that of the shorter gaps, as the longer ones are dropped frames."""
        if 0 < (gap := time - self.time) < np.inf:
            self._gaps.append(gap)
            fps = 1 / sorted(self._gaps)[len(self._gaps) // 4]
            if abs(fps / self.fps - 1) > 0.1:
                self._set_rate(fps)
        self.time = time

    def _set_rate(self, fps: float) -> None:
        self.fps, self.weights = fps, self.settings.weights(fps)
        self.transitions = np.zeros((len(self._mode_poses),) * 2)
        among_used = self.dynamics.transitions(self._mode_poses[self.used], self.weights, fps)
        self.transitions[np.ix_(self.used, self.used)] = among_used


@dataclass(frozen=True, eq=False)
class _Moment:
    time: float
    particles: Offer
    weights: np.ndarray


class ArmFilter:
    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._past = deque[_Moment](maxlen=LONGEST_WINDOW)

    def predicted(self) -> np.ndarray:
        """(modes,) the logarithm of the mode-to-mode term, before the frame is looked at. Unused modes have -inf."""
        chain = self._chain
        votes = np.zeros(len(chain.transitions))
        for weight, moment in self._window() if "transition" in chain.settings.terms else ():
            votes += weight * moment.weights @ chain.transitions[moment.particles.modes]
        used = votes[chain.used] + _LEAST
        logs = np.full(len(votes), -np.inf)
        logs[chain.used] = np.log(used / used.sum())
        return logs

    def update(self, offer: Offer, carry: Callable[[np.ndarray], np.ndarray]) -> Offer:
        """The offer with its modes' log posteriors as scores. `carry` brings the last frame's points to this one."""
        chain, settings = self._chain, self._chain.settings
        scores = self.predicted()[offer.modes] + offer.scores * ("observation" in settings.terms)
        if "state" in settings.terms and (window := self._window()):
            last = window[0][1]
            clues = state_clues(carry(last.particles.arms), last.particles.sizes, offer.arms, offer.sizes)
            scores += np.log(last.weights @ chain.dynamics.state_to_mode(clues, settings.top_modes) + _LEAST)
        scores -= np.logaddexp.reduce(scores)
        self._past.appendleft(_Moment(chain.time, offer, np.exp(scores)))
        return replace(offer, scores=scores)

    def _window(self) -> list[tuple[float, _Moment]]:
        """The last k frames' beliefs with their weights, newest first. A dropped frame ages the others."""
        chain, window = self._chain, []
        for moment in self._past:
            if (age := max(round((chain.time - moment.time) * chain.fps), 1)) > len(chain.weights):
                break
            window.append((chain.weights[age - 1], moment))
        return window
