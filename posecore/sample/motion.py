"""How the sample's person moves: walk to the right, wave, walk back, wave with the other hand, and again."""

import numpy as np

FPS = 30
WIDTH, HEIGHT = 480, 360
FLOOR = 322
"""The row of a standing ankle."""

_ACT_FRAMES = 96
_WALK_FRAMES = 56
_STRIDE_FRAMES = 32
_WALK_PIXELS = 150
_THIGH, _SHIN, _UPPER_ARM, _FOREARM = 63, 62, 44, 40


def _ease(value: float, start: float, end: float) -> float:
    share = min(max((value - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)


def _bone(length: float, swing: float, spread: float) -> np.ndarray:
    """A hanging bone, swung forward and spread to the person's left by so many degrees, as (left, down, forward)."""
    swing, spread = np.radians([swing, spread])
    return length * np.array([np.sin(spread), np.cos(spread) * np.cos(swing), np.cos(spread) * np.sin(swing)])


def joints_at(frame: int) -> dict[str, np.ndarray]:
    """The body14 joints, `nose` and the toes, as (x, y, nearness to the camera) in pixels."""
    act, time = divmod(frame, _ACT_FRAMES)
    heading = -1 if act % 2 else 1
    walking = _ease(time, -1, 8) * (1 - _ease(time, _WALK_FRAMES - 12, _WALK_FRAMES))
    waving = _ease(time, _WALK_FRAMES - 10, _WALK_FRAMES + 6) * (1 - _ease(time, _ACT_FRAMES - 15, _ACT_FRAMES))
    phase = 2 * np.pi * time / _STRIDE_FRAMES

    lean = 4 * heading * waving
    body = {"neck": np.array([lean, -88, 4 * walking])}
    body["head_top"] = body["neck"] + (lean / 2, -42, 1)
    body["nose"] = body["neck"] + (lean / 4, -19, 14)
    for side, sign in ("left", 1), ("right", -1):
        forward = sign * walking * np.sin(phase)
        lifted = walking * max(0, sign * np.cos(phase + 0.5)) ** 2
        body[f"{side}_hip"] = hip = np.array([sign * 15, 0, 0])
        body[f"{side}_knee"] = knee = hip + _bone(_THIGH, 20 * forward + 14 * lifted, sign * 4)
        body[f"{side}_ankle"] = ankle = knee + _bone(_SHIN, 20 * forward - 30 * lifted - 4 * walking, sign * 2)
        body[f"{side}_toes"] = ankle + np.array([sign * 7, 8, 18])

        raised = waving if sign == -heading else 0
        wave = 24 * np.sin(2 * np.pi * time / 17)
        body[f"{side}_shoulder"] = shoulder = np.array([sign * 26 + lean, -77, 3 * walking])
        body[f"{side}_elbow"] = elbow = shoulder + _bone(_UPPER_ARM, -18 * forward, sign * (16 + 58 * raised))
        bend = (18 - 24 * forward) * (1 - raised)
        body[f"{side}_wrist"] = elbow + _bone(_FOREARM, bend, sign * (10 + (150 + wave) * raised))

    turn = np.radians(36 * heading * walking)
    to_camera = np.array([[np.cos(turn), 0, np.sin(turn)], [0, 1, 0], [-np.sin(turn), 0, np.cos(turn)]])
    travelled = (_ease(time, -2, _WALK_FRAMES) + min(time / _WALK_FRAMES, 1)) / 2
    x = WIDTH / 2 + heading * _WALK_PIXELS * (travelled - 0.5)
    y = FLOOR - max(body["left_ankle"][1], body["right_ankle"][1])
    return {name: to_camera @ point + (x, y, 0) for name, point in body.items()}
