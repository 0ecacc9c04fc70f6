"""`posemend propagate`: from keyframes to every frame."""

from pathlib import Path

import click

from posecore.errors import InputError
from webapp.cli.batch import for_each_clip
from webapp.cli.terminal import progress_bar


@click.command()
@click.argument("source", metavar="INPUT", type=click.Path(path_type=Path))
@click.option("--labels", metavar="KEYS", required=True, type=click.Path(path_type=Path), help="The keyframes.")
@click.option("-o", "--out", required=True, type=click.Path(path_type=Path), help="The pose file to write.")
@click.option(
    "--complete-keyframes",
    is_flag=True,
    help="Also fill in the joints that a keyframe leaves out. By default keyframes are written as given.",
)
def command(source: Path, labels: Path, out: Path, complete_keyframes: bool) -> None:
    """Fill every frame from labelled keyframes.

    INPUT is a video, a folder of numbered frames, or a folder tree of videos, which KEYS and OUT then mirror.
    """
    from posecore.formats.coco import read_coco, write_coco
    from posecore.poses import PoseSet
    from posecore.propagate import implied_absence, propagate_track
    from posecore.video import open_clip

    def work(video: Path, keys_path: Path | None, target: Path) -> None:
        assert keys_path is not None
        if target.exists() and keys_path.exists() and target.samefile(keys_path):
            raise InputError(f"{target}: the output would replace the keyframes; give it another name")
        given = read_coco(keys_path)
        clip = open_clip(video)
        people = given.tracks(len(clip))
        if not any(keys.present.any() for keys in people.values()):
            raise InputError(f"{keys_path}: it holds no labelled joint to start from")
        tracks = {}
        for track_id, keys in people.items():
            with progress_bar(f"{video.name}, track {track_id}") as progress:
                track = propagate_track(clip, keys, gone=implied_absence(keys), progress=progress)
            if not complete_keyframes:
                left_out = keys.present[:, None] & (keys.state == 0)
                track.xy[left_out], track.state[left_out], track.score[left_out] = float("nan"), 0, 0
            tracks[track_id] = track
        write_coco(PoseSet.from_tracks(given.skeleton, tracks, len(clip), clip.width, clip.height), target)

    for_each_clip(source, labels, out, work)
