"""CVAT's XML 1.1 with skeletons, for video (tracks) and for images."""

import re
import reprlib
from array import array
from collections import Counter
from collections.abc import Iterator
from html import escape, unescape
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder

import numpy as np

from posecore.errors import InputError
from posecore.formats.dataset import (
    ACCEPTED,
    IMPORTED,
    PLACED,
    UNKNOWN,
    Dataset,
    Picture,
    assemble,
    category_name,
    check_points,
    frame_picture,
    name_parts,
    named_skeleton,
)
from posecore.formats.markup import XmlReader, xml_text
from posecore.formats.text import Codes, batches, number_rows
from posecore.poses import ABSENT, OCCLUDED, VISIBLE
from posecore.progress import Progress
from posecore.skeleton import Skeleton

_SOURCES: dict[str | None, int] = {"manual": PLACED, "semi-auto": ACCEPTED, "auto": IMPORTED}
_SHAPES = frozenset({"box", "polygon", "polyline", "points", "ellipse", "cuboid", "mask", "tag"})
_FRAME_NAME = re.compile(r"frame_([0-9]{1,9})(\.[^.]*)?")
"""How CVAT names a video's frames."""
_FLAGS = {"0": False, "1": True, "false": False, "true": True}


class _Marks(dict[tuple[str, str, str, str | None], int]):
    """Numbers each different label, outside, occluded and source of a point, and interprets it once."""

    def __init__(self) -> None:
        self.joints = Codes()
        self.meanings: list[tuple[int, int, int]] = []
        """(joint, state, source)"""

    def __missing__(self, key: tuple[str, str, str, str | None]) -> int:
        label, outside, occluded, source = key
        state = ABSENT if _FLAGS[outside] else OCCLUDED if _FLAGS[occluded] else VISIBLE
        self.meanings.append((self.joints[label], state, _SOURCES.get(source, UNKNOWN)))
        self[key] = len(self)
        return self[key]


class _Reader(XmlReader):
    """Keeps `<meta>` as a tree, and the points as flat arrays. A file has millions, so little is done for each."""

    def __init__(self) -> None:
        super().__init__()
        self.meta = Element("meta")
        self.images: dict[tuple[str, int], Picture | None] = {}
        """By task and frame; None for a video's frame."""
        self.poses: list[tuple[tuple[str, int], int, int, int]] = []
        """(its key in `images`, track id, source, where its points start)"""
        self.marks = _Marks()
        self.xy, self.mark = array("d"), array("i")
        self.labels: set[str] = set()
        self.skipped: Counter[str] = Counter()
        self._places: list[str] = []
        """Those that are not yet in `xy`."""
        self._owner: dict[str, str] = {}
        self._image: tuple[str, int] | None = None
        self._tree: TreeBuilder | None = None
        self._in_skeleton = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth = depth = self.depth + 1
        if depth == 4 and self._in_skeleton and tag == "points":
            self._places.append(attributes["points"])
            outside, occluded = attributes.get("outside", "0"), attributes.get("occluded", "0")
            self.mark.append(self.marks[attributes["label"], outside, occluded, attributes.get("source")])
        elif self._tree or (depth == 2 and tag == "meta"):
            self.check_depth()
            if not self._tree:
                self._tree, self._in_skeleton = TreeBuilder(), False
                self.parser.CharacterDataHandler = self._tree.data
            self._tree.start(tag, attributes)
        elif depth == 3:
            self._in_skeleton = tag == "skeleton" and not _FLAGS[attributes.get("outside", "0")]
            if self._in_skeleton:
                self._add_pose(attributes)
            elif tag in _SHAPES:
                self.skipped[tag] += 1
        elif depth == 2:
            self._owner, self._image, self._in_skeleton = attributes, None, False
            if tag == "image":
                self._image = self._key(attributes["id"])
                self.images[self._image] = _still(attributes)
        elif depth == 1 and tag != "annotations":
            raise InputError(f"not a CVAT file: it starts with <{tag[:40]}>, not <annotations>")
        else:
            self.check_depth()

    def end(self, tag: str) -> None:
        self.depth -= 1
        if self._tree:
            element = self._tree.end(tag)
            if self.depth == 1:
                self.meta, self._tree, self.parser.CharacterDataHandler = element, None, None

    def catch_up(self) -> None:
        if not self._places:
            return
        if (xy := _coordinates(self._places)) is None:
            odd = next(place for place in self._places if _coordinates([place]) is None)
            raise InputError(f"a joint has points={reprlib.repr(odd)} in place of two numbers, x,y")
        self.xy.frombytes(xy.tobytes())
        self._places.clear()

    def _key(self, frame: str) -> tuple[str, int]:
        return self._owner.get("task_id", ""), _whole(frame)

    def _add_pose(self, attributes: dict[str, str]) -> None:
        if key := self._image:
            track_id = _whole(attributes.get("group_id", "0"))
        else:
            key, track_id = self._key(attributes["frame"]), _whole(self._owner["id"]) + 1
            self.images.setdefault(key, None)
        self.labels.add(attributes.get("label") or self._owner["label"])
        source = _SOURCES.get(attributes.get("source") or self._owner.get("source"), UNKNOWN)
        self.poses.append((key, track_id, source, len(self.mark)))


def _coordinates(places: list[str]) -> np.ndarray | None:
    try:
        xy = np.loadtxt(["0,0", *places], delimiter=",", comments=None, ndmin=2)[1:]  # the first row sets the width
    except ValueError:
        return None
    return xy if len(xy) == len(places) else None


def _whole(text: str) -> int:
    if not 0 <= (number := int(text)) < 10**9:
        raise ValueError(f"{reprlib.repr(text)} is out of range")
    return number


def _still(attributes: dict[str, str]) -> Picture:
    name, width, height = attributes["name"], attributes.get("width", "0"), attributes.get("height", "0")
    folder, file = name_parts(name)
    frame = _FRAME_NAME.fullmatch(file)
    return Picture(name, _whole(width), _whole(height), int(frame[1]) if frame else None, folder)


def read(path: Path, progress: Progress) -> Dataset:
    """Every frame of a track is read, keyframe or not."""
    found = _Reader()
    found.read(path, progress)
    skipped = ", ".join(f"{count} {tag}" for tag, count in found.skipped.items())
    if not found.mark:
        raise InputError("it has no skeletons" + (f", only other shapes ({skipped})" if skipped else ""))
    skeleton = _skeleton(found)
    check_points(len(found.poses), len(skeleton))
    keys, track_id, pose_source, starts = zip(*found.poses, strict=True)
    pose = np.repeat(np.arange(len(starts), dtype=np.int32), np.diff([*starts, len(found.mark)]))
    joint, marked_state, marked_source = np.transpose(found.marks.meanings)
    mark = np.asarray(found.mark)
    at = pose, np.array([skeleton.joints.index(name) for name in found.marks.joints])[joint][mark]
    xy = np.full((len(starts), len(skeleton), 2), np.nan)
    state, source = np.zeros((2, *xy.shape[:2]), np.uint8)
    xy[at], state[at] = np.reshape(found.xy, (-1, 2)), marked_state[mark]
    source[at] = np.where((marked_source == UNKNOWN)[mark], np.array(pose_source)[pose], marked_source[mark])

    videos = {task: _video(found.meta, task) for task in {task for task, _ in found.images}}
    places = {key: place for place, key in enumerate(sorted(found.images))}
    images = [
        found.images[task, frame] or frame_picture(videos[task][0], frame, videos[task][1]) for task, frame in places
    ]
    tracked = None in found.images.values()
    data = assemble(
        skeleton,
        images,
        [places[key] for key in keys],
        track_id,
        xy,
        state=state,
        source=source,
        lengths={clip: length for clip, _, length in videos.values() if tracked},
        kind="CVAT for video" if tracked else "CVAT for images",
        notes=(f"Shapes that are no skeletons were skipped: {skipped}.",) if skipped else (),
    )
    return data.on_images(np.unique(data.image_index)) if tracked else data


def _video(meta: Element, task_id: str) -> tuple[str, tuple[int, int], int]:
    """A task's name, picture size and length."""
    tasks = [task for task in meta.iter() if task.tag in ("task", "job") and task_id in ("", task.findtext("id"))]
    task = tasks[0] if tasks else meta

    def number(place: str) -> int:
        text = (task.findtext(place) or meta.findtext(place) or "").strip()
        return int(text) if re.fullmatch("[0-9]{1,9}", text) else 0

    name = (task.findtext("name") or "").strip() + f" (task {task_id})" * bool(task_id)
    size = number("original_size/width"), number("original_size/height")
    return name, size, number("stop_frame") + 1 if number("stop_frame") else number("size")


def _skeleton(found: _Reader) -> Skeleton:
    """The joints in the order of the labels' list, and the bones from the drawing that CVAT keeps there."""
    labels = [{part.tag: (part.text or "").strip() for part in label} for label in found.meta.iter("label")]
    joints_of = {
        name: tuple(dict.fromkeys(label.get("name", "") for label in labels if label.get("parent") == name))
        for name in sorted(found.labels)
    }
    name, *others = joints_of
    if other := next((other for other in others if joints_of[other] != joints_of[name]), None):
        names = f"{reprlib.repr(name)} and {reprlib.repr(other)}"
        raise InputError(f"its skeletons {names} have different joints; export each to a file of its own")
    joints = list(dict.fromkeys([*joints_of[name], *found.marks.joints]))
    drawing = next((label.get("svg", "") for label in labels if label.get("name") == name and "svg" in label), "")
    shapes = [dict(re.findall(r'data-([a-z-]{1,20})="([^"]*)"', shape)) for shape in drawing.split("<")]
    node = {
        shape.get("node-id"): joints.index(joint)
        for shape in shapes
        if (joint := unescape(shape.get("label-name", ""))) in joints
    }
    ends = [(shape["node-from"], shape.get("node-to")) for shape in shapes if "node-from" in shape]
    return named_skeleton(name, joints, [(node[a], node[b]) for a, b in ends if a in node and b in node])


def write_video(data: Dataset) -> Iterator[bytes]:
    """One clip. Every pose is a keyframe, because CVAT keeps nothing else of a file."""
    first = data.images[0]
    length = data.length(first.clip, range(len(data.images)))
    size = f"<original_size><width>{first.width}</width><height>{first.height}</height></original_size>"
    span = f"<start_frame>0</start_frame><stop_frame>{length - 1}</stop_frame>"
    yield _head(data, f"<name>{xml_text(first.clip)}</name><size>{length}</size><mode>interpolation</mode>{span}{size}")
    frame_of = np.array([image.frame_id for image in data.images])[data.image_index]
    label = xml_text(category_name(data.skeleton))
    for track_id in np.unique(data.track_id):
        rows = np.flatnonzero(data.track_id == track_id)
        rows = rows[np.argsort(frame_of[rows])]
        # CVAT shows a pose on every later frame, until a record says that it is outside.
        leaves = np.diff(frame_of[rows], append=length) > 1
        is_outside = np.zeros(len(rows) + leaves.sum(), bool)
        is_outside[np.cumsum(1 + leaves)[leaves] - 1] = True
        rows = rows.repeat(1 + leaves)
        by_machine = data.rows(rows).by_machine.any()
        yield f'<track id="{track_id - 1}" label="{label}" source="{"auto" if by_machine else "manual"}">\n'.encode()
        for some in batches(len(rows)):
            part = data.rows(rows[some])
            part.poses.state[is_outside[some]] = ABSENT
            frames = (frame_of[rows[some]] + is_outside[some]).tolist()
            yield "".join(
                f' <skeleton frame="{frame}" keyframe="1" z_order="0">\n{points} </skeleton>\n'
                for frame, points in zip(frames, _points(part, np.array(['keyframe="1"'], object)), strict=True)
            ).encode()
        yield b"</track>\n"
    yield b"</annotations>\n"


def write_images(data: Dataset) -> Iterator[bytes]:
    """A track id goes in the skeleton's group."""
    data = data.rows(np.flatnonzero(data.poses.present)).on_images(range(len(data.images)))
    yield _head(data, f"<size>{len(data.images)}</size><mode>annotation</mode>")
    label = xml_text(category_name(data.skeleton))
    sources = np.array([f'source="{name}"' for name in ("manual", "semi-auto", "auto")], object)
    for some in batches(len(data.images)):
        images = data.images[some]
        part, starts = data.batch(some)
        source = np.where(part.by_machine, 2, part.source == ACCEPTED)
        skeletons = [
            f' <skeleton label="{label}" {sources[worst]} z_order="0" group_id="{person}">\n{points} </skeleton>\n'
            for worst, person, points in zip(
                source.max(axis=1), part.track_id.tolist(), _points(part, sources[source]), strict=True
            )
        ]
        yield "".join(
            f'<image id="{place}" name="{xml_text(image.file_name.removeprefix("images/"))}" '
            f'width="{image.width}" height="{image.height}">\n{"".join(skeletons[start:stop])}</image>\n'
            for place, (image, (start, stop)) in enumerate(zip(images, pairwise(starts), strict=True), some.start)
        ).encode()
    yield b"</annotations>\n"


def _points(data: Dataset, extra: np.ndarray) -> list[str]:
    """Each pose's `<points>` elements. An absent joint needs a place all the same, and gets the pose's corner."""
    poses = data.poses
    flags = ('outside="1" occluded="0"', 'outside="0" occluded="1"', 'outside="0" occluded="0"')
    starts = np.array([[f'  <points label="{xml_text(j)}" {f} ' for f in flags] for j in data.skeleton.joints], object)
    xy = np.where(np.isnan(poses.xy), np.fmin.reduce(poses.xy, axis=1, keepdims=True), poses.xy)
    cells = np.empty((*poses.state.shape, 5), object)
    cells[..., 0], cells[..., 1] = starts[np.arange(len(data.skeleton)), poses.state], extra
    cells[..., 2], cells[..., 4] = ' points="', '"/>\n'
    cells[..., 3] = np.array(number_rows(xy.reshape(-1, 2)), object).reshape(poses.state.shape)
    return list(map("".join, cells.reshape(len(poses), 5 * len(data.skeleton)).tolist()))


def _head(data: Dataset, task: str) -> bytes:
    name = xml_text(category_name(data.skeleton))
    labels = [f"<name>{name}</name><type>skeleton</type><attributes/><svg>{xml_text(_drawing(data))}</svg>"]
    labels += [
        f"<name>{xml_text(joint)}</name><type>points</type><attributes/><parent>{name}</parent>"
        for joint in data.skeleton.joints
    ]
    listed = "".join(f" <label>{label}</label>\n" for label in labels)
    meta = f"<meta><task>{task}\n<labels>\n{listed}</labels></task></meta>"
    return f'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n{meta}\n'.encode()


def _drawing(data: Dataset) -> str:
    """The skeleton in CVAT's 100 by 100 canvas, in the fullest pose that there is."""
    joints = (data.poses.state != ABSENT).sum(axis=1)
    xy = data.poses.xy[joints.argmax()] if joints.any() else np.zeros((len(data.skeleton), 2))
    xy = xy - np.nanmin(xy, axis=0)
    places = np.nan_to_num(5 + 90 * xy / max(np.nanmax(xy), 1), nan=2).round(2).tolist()
    lines = [
        f'<line x1="{places[a][0]}" y1="{places[a][1]}" x2="{places[b][0]}" y2="{places[b][1]}" '
        f'data-type="edge" data-node-from="{a + 1}" data-node-to="{b + 1}"></line>'
        for a, b in data.skeleton.bones
    ]
    circles = [
        f'<circle r="1.5" cx="{x}" cy="{y}" data-type="element node" data-element-id="{node}" '
        f'data-node-id="{node}" data-label-name="{escape(joint)}"></circle>'
        for node, (joint, (x, y)) in enumerate(zip(data.skeleton.joints, places, strict=True), 1)
    ]
    return "".join(lines + circles)
