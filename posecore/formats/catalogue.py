"""The formats that are written. It imports nothing, so that a command's help and the first page need not wait."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    title: str
    file: str
    """Its name in an exported folder. With `{clip}` in it, there is one for each clip."""
    picture: str = "images/{clip}/{frame:06d}.jpg"


_DLC = "labeled-data/{clip}/CollectedData_posemend.csv", "labeled-data/{clip}/img{frame:06d}.jpg"

FORMATS = {
    "coco": Format("COCO keypoints", "annotations.json"),
    "posetrack": Format("PoseTrack", "annotations.json"),
    "yolo": Format("YOLO-pose", "data.yaml", "{clip}_{frame:06d}.jpg"),
    "cvat": Format("CVAT for video", "{clip}.xml"),
    "cvat-images": Format("CVAT for images", "annotations.xml"),
    "dlc": Format("DeepLabCut labels", *_DLC),
    "dlc-path": Format("DeepLabCut labels, with one index column", *_DLC),
    "dlc-predictions": Format("DeepLabCut predictions", "{clip}DLC_posemend.csv"),
    "slp": Format("SLEAP", "labels.slp"),
    "csv": Format("Tidy CSV", "poses.csv"),
    "npz": Format("NumPy arrays", "poses.npz"),
    "mp4": Format("Video with the poses drawn", "{clip}.mp4"),
}
