"""T-CDBN's settings."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from posecore.errors import InputError

DECAYS = ("exponential", "linear", "none")
TERMS = ("observation", "transition", "state")
MOST_TOP_MODES = 10
LONGEST_WINDOW = 60
_WINDOW_SECONDS, _SHORTEST_WINDOW = 0.2, 4
"""These give the paper's 4 frames at low rates, and its 6 at 30 frames a second."""


@dataclass(frozen=True)
class Settings:
    modes: int | None = None
    """M: how many of the detector's modes to use. None is all."""
    window: int | None = None
    """k: the frames that vote on the next mode. None follows the frame rate."""
    top_modes: int = 5
    """Q: the softmax models that are averaged."""
    decay: str = "exponential"
    """How a frame's vote falls with its age."""
    dynamics: Path | None = None
    """A file from `posemend train tcdbn`, in place of the shipped one."""
    searched: int = 8
    """The modes that are searched for each arm. The prediction and the cascade say which."""
    terms: tuple[str, ...] = TERMS
    """Those of equation 12 that count."""

    def __post_init__(self) -> None:
        limits = {"modes": None, "window": LONGEST_WINDOW, "top_modes": MOST_TOP_MODES, "searched": None}
        for name, most in limits.items():
            if (value := getattr(self, name)) is not None and not 1 <= value <= (most or value):
                allowed = f"from 1 to {most}" if most else "at least 1"
                raise InputError(f"T-CDBN's {name.replace('_', ' ')} must be {allowed}, not {value}")
        if self.decay not in DECAYS:
            raise InputError(f"T-CDBN has no decay called {self.decay}; choose one of {', '.join(DECAYS)}")
        if unknown := set(self.terms) - set(TERMS):
            raise InputError(f"T-CDBN has no term called {unknown.pop()}; choose from {', '.join(TERMS)}")

    def weights(self, fps: float) -> np.ndarray:
        """(k,) the weights of equation 5, from the last frame backwards. They add up to 1."""
        k = self.window or int(np.clip(round(_WINDOW_SECONDS * fps), _SHORTEST_WINDOW, LONGEST_WINDOW))
        age = np.arange(1, k + 1)
        weights = {"exponential": 0.9**age, "linear": k + 1.0 - age, "none": np.ones(k)}[self.decay]
        return weights / weights.sum()
