"""Learning from a project.

parkour  Each half of the parkour clips in turn makes a project, whose learnt model then tracks the other half.
"""

import shutil
from pathlib import Path

from judging import CLIPS, judge, posemend, run_parts

from posecore.formats.coco import read_coco
from webapp.store.project import Project
from webapp.store.skeleton_editing import Definition, Joint, save_skeleton


def parkour(folder: Path) -> None:
    labels = sorted((CLIPS / "parkour").glob("*.json"))
    for half in 0, 1:
        project, unseen = folder / f"project{half}", folder / f"unseen{half}" / "parkour"
        _make_project(project, labels[half::2])
        cost = posemend("learn", project, "--skeleton", "parkour")
        print(f"\nHalf {half + 1}: learning took {cost.seconds:.0f} s and {cost.megabytes:.0f} MB")
        unseen.mkdir(parents=True)
        for path in labels[1 - half :: 2]:
            for suffix in ".json", ".mp4":
                shutil.copy(path.with_suffix(suffix), unseen)
        (model,) = project.glob("models/*.npz")
        for name, options in ("shipped", []), ("learnt", ["--model", model]):
            posemend("track", unseen.parent, "-o", folder / f"{name}{half}", "--detector", "yang", *options)
            print(name)
            judge("track", unseen.parent, folder / f"{name}{half}")


def _make_project(project: Path, labels: list[Path]) -> None:
    skeleton = read_coco(labels[0]).skeleton
    joints, bones = [Joint(name=name, id=None) for name in skeleton.joints], [*map(list, skeleton.bones)]
    with Project(project, create=True) as made, made.write() as session:
        save_skeleton(session, Definition(name="parkour", joints=joints, bones=bones, replaces=None))
    posemend("add", project, *(path.with_suffix(".mp4") for path in labels), "--skeleton", "parkour", "--no-track")
    for number, path in enumerate(labels, 1):
        posemend("import", project, path, "--clip", number, "--as", "labels")


if __name__ == "__main__":
    run_parts(__doc__, parkour)
