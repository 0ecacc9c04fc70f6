"""Painting the sample: a room, and a person made of shaded, tapered limbs."""

import cv2
import numpy as np

from posecore.sample.motion import FLOOR, HEIGHT, WIDTH

Colour = tuple[int, int, int]

_SKIN, _HAIR, _LIPS, _EYES = (205, 148, 112), (58, 40, 30), (150, 72, 66), (36, 28, 26)
_SHIRT, _TROUSERS, _SHOES = (196, 62, 50), (52, 72, 116), (40, 38, 42)
_SKIRTING = 268


def room() -> np.ndarray:
    """A plastered wall with a picture on it, over a wooden floor."""
    random = np.random.default_rng(0)

    def grain(columns: int, rows: int) -> np.ndarray:
        noise = random.standard_normal((rows, columns), np.float32)
        return cv2.resize(noise, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)[..., None]

    y, x = np.mgrid[:HEIGHT, :WIDTH][..., None]
    wall = np.array([214, 216, 208]) + 2 * grain(12, 9) + 1.6 * grain(160, 120)
    floor = np.array([186, 158, 122]) + 4 * grain(10, 120) + 1.6 * grain(160, 120)
    scene = np.where(y < _SKIRTING, wall, floor)
    scene[_SKIRTING - 9 : _SKIRTING] += 20
    scene[44:102, 22:92] = 140, 124, 104
    scene[47:99, 25:89] = (np.array([150, 180, 184]) + grain(40, 30) * (16, 10, 14))[47:99, 25:89]
    light = 1 - 0.16 * ((x / WIDTH - 0.4) ** 2 + (y / HEIGHT - 0.3) ** 2)
    return np.clip(scene * light, 0, 255).astype(np.uint8)


def _limb(
    canvas: np.ndarray, start: np.ndarray, end: np.ndarray, radii: tuple[float, float], colour: Colour, cap: float = 1
) -> None:
    """Paint a rounded cone, lit from the upper left. A `cap` under 1 flattens its ends."""
    reach = max(radii) + 2
    left, top = np.maximum(np.minimum(start[:2], end[:2]) - reach, 0).astype(int)
    right, bottom = (np.maximum(start[:2], end[:2]) + reach).astype(int)
    patch = canvas[top:bottom, left:right]
    x = np.arange(patch.shape[1], dtype=np.float32) + float(left - start[0])
    y = np.arange(patch.shape[0], dtype=np.float32)[:, None] + float(top - start[1])
    length = float(np.hypot(*(end - start)[:2]))
    ux, uy = ((end - start)[:2] / length).tolist()
    along, across = x * ux + y * uy, y * ux - x * uy
    on_axis = along.clip(0, length)
    radius = radii[0] + (radii[1] - radii[0]) / length * on_axis
    beyond = (along - on_axis) / cap
    cover = (radius + 0.5 - np.sqrt(across**2 + beyond**2)).clip(0, 1)
    side = (across / radius).clip(-1, 1)
    # Mottling that is fixed to the limb gives point trackers and descriptors something to hold on to.
    folds = np.sin(0.42 * along + 2 * np.sin(0.33 * across + colour[0])) * np.sin(0.13 * along + 0.29 * across)
    shade = 0.7 + 0.32 * np.sqrt(1 - side**2) + 0.14 * (uy - ux) * side + (0.015 if colour == _SKIN else 0.06) * folds
    paint = np.minimum(shade[..., None] * np.array(colour, np.float32), 255)
    patch[:] = patch + cover[..., None] * (paint - patch) + 0.5


def _between(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    return start + share * (end - start)


def _leg(canvas: np.ndarray, joints: dict[str, np.ndarray], side: str) -> None:
    hip, knee, ankle, toes = (joints[f"{side}_{name}"] for name in ("hip", "knee", "ankle", "toes"))
    _limb(canvas, np.add(ankle, (0, 4, 0)), toes, (7, 6), _SHOES)
    _limb(canvas, knee, ankle, (10.5, 7), _TROUSERS, cap=0.5)
    _limb(canvas, hip, knee, (14.5, 10.5), _TROUSERS, cap=0.6)


def _arm(canvas: np.ndarray, joints: dict[str, np.ndarray], side: str) -> None:
    shoulder, elbow, wrist = (joints[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist"))
    _limb(canvas, shoulder, elbow, (8, 6.5), _SKIN)
    _limb(canvas, elbow, wrist, (6.8, 4.2), _SKIN)
    _limb(canvas, _between(elbow, wrist, 1.14), _between(elbow, wrist, 1.33), (5.6, 4.2), _SKIN)
    _limb(canvas, shoulder, _between(shoulder, elbow, 0.12), (9, 9.3), _SHIRT)
    _limb(canvas, shoulder, _between(shoulder, elbow, 0.52), (9.2, 9), _SHIRT, cap=0.25)


def _trunk(canvas: np.ndarray, joints: dict[str, np.ndarray]) -> None:
    neck, left, right = joints["neck"], joints["left_shoulder"], joints["right_shoulder"]
    chest, pelvis = (left + right) / 2, (joints["left_hip"] + joints["right_hip"]) / 2
    half_width = float(14 + 0.23 * abs(left[0] - right[0]))
    _limb(
        canvas,
        _between(chest, pelvis, 0.9),
        np.add(pelvis, (0, 8, 0)),
        (half_width, half_width - 8),
        _TROUSERS,
        cap=0.5,
    )
    for shoulder in left, right:
        _limb(canvas, _between(neck, chest, 0.4), shoulder, (7, 8), _SHIRT)
    _limb(canvas, chest, _between(chest, pelvis, 0.62), (half_width + 1, half_width - 2), _SHIRT, cap=0.3)
    _limb(
        canvas,
        _between(chest, pelvis, 0.6),
        _between(chest, pelvis, 0.92),
        (half_width - 2, half_width + 1),
        _SHIRT,
        cap=0.15,
    )


def _head(canvas: np.ndarray, joints: dict[str, np.ndarray]) -> None:
    neck, top, nose = joints["neck"], joints["head_top"], joints["nose"]
    turned = np.array([nose[0] - _between(neck, top, 0.45)[0], 0, 0])
    _limb(canvas, np.add(neck, (0, 2, 0)), _between(neck, top, 0.3), (7, 6.5), (176, 124, 94), cap=0.8)
    _limb(canvas, _between(neck, top, 0.65) - 0.1 * turned, _between(neck, top, 0.56), (14.8, 14.4), _HAIR)
    _limb(
        canvas, _between(neck, top, 0.56) + 0.25 * turned, _between(neck, top, 0.33) + 0.3 * turned, (12, 10.2), _SKIN
    )
    face = nose - 0.3 * turned
    for colour, radius, start, end in [
        (_EYES, 1.5, (-5.6, -4), (-4.4, -4)),
        (_EYES, 1.5, (4.4, -4), (5.6, -4)),
        (_HAIR, 0.8, (-8, -8), (-3, -8.2)),
        (_HAIR, 0.8, (3, -8.2), (8, -8)),
        ((176, 120, 92), 1.4, (0, -2), (0.6, 2)),
        (_LIPS, 1.1, (-4, 6.4), (0, 8)),
        (_LIPS, 1.1, (0, 8), (4, 6.4)),
    ]:
        _limb(canvas, face[:2] + start, face[:2] + end, (radius, radius), colour)


def draw_person(background: np.ndarray, joints: dict[str, np.ndarray]) -> np.ndarray:
    """A copy of the background with the person on it, far limbs first."""
    canvas = background.copy()
    floor = canvas[FLOOR - 10 :]
    y, x = np.ogrid[FLOOR - 10 : HEIGHT, :WIDTH]
    shadow = np.exp(-(((x - joints["neck"][0] - 8) / 55) ** 2) - ((y - FLOOR - 11) / 8) ** 2)
    floor[:] = floor * (1 - 0.3 * shadow[..., None]) + 0.5
    far, near = sorted(("left", "right"), key=lambda side: joints[f"{side}_shoulder"][2])
    _leg(canvas, joints, far)
    _leg(canvas, joints, near)
    _trunk(canvas, joints)
    _arm(canvas, joints, far)
    _arm(canvas, joints, near)
    _head(canvas, joints)
    return canvas
