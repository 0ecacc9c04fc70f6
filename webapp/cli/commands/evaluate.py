"""`posemend evaluate`: score pose files against labels."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from posecore.errors import InputError
from posecore.files import files_under, replacing
from webapp.cli.terminal import progress_bar

if TYPE_CHECKING:
    from posecore.metrics import Paired, Report

_COLUMNS = {
    "PCK %": ("pck", 1),
    "mean IoU": ("mean_iou", 3),
    "AP at 0.5": ("ap", 3),
    "AP area": ("ap_area", 3),
    "PCP % at 20": ("pcp", 1),
    "PCP area": ("pcp_area", 1),
    "OKS AP": ("oks_ap", 3),
}


@click.command()
@click.argument("predictions", metavar="PRED...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.argument("truth", type=click.Path(path_type=Path))
@click.option("--report", "folder", metavar="DIR", type=Path, help="Write tables (CSV, JSON) and plots (SVG, PNG).")
@click.option("--count-copies", is_flag=True, help="Also score labels that PRED repeats exactly, such as keyframes.")
def command(predictions: tuple[Path, ...], truth: Path, folder: Path | None, count_copies: bool) -> None:
    """Score predicted poses against labels.

    PRED and TRUTH are pose files, or folder trees of them that mirror each other.
    Several PREDs are compared on the same points, with the same part boxes.
    """
    from posecore.metrics import REPORT_FILES, report_file, score

    for path in (*predictions, truth):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if path.is_dir() != truth.is_dir() and truth.exists():
            raise InputError(f"{path}: give files for both PRED and TRUTH, or folders for both")
    layers = dict(zip(_layer_names(predictions), predictions, strict=True))
    clips = _label_files(truth, folder)
    for path in predictions:
        if truth.is_dir() and not any((path / clip).is_file() for clip in clips):
            raise InputError(f"{path}: it has none of the files of {truth}, such as {clips[0]}")

    paired = []
    with progress_bar("Scoring") as progress:
        for done, clip in enumerate(clips, 1):
            paired.append(_pair(clip, truth, layers, count_copies))
            progress(done, len(clips))
    report = score(paired)
    if report.message:
        raise InputError(f"{truth}: {report.message}")
    if folder:
        for name, content in [(name, report_file(report, name)) for name in REPORT_FILES]:
            with replacing(folder / name) as scratch:
                scratch.write_bytes(content)
    click.echo(_table(report))
    if folder:
        click.echo(f"Tables and plots are in {folder}")


def _layer_names(paths: tuple[Path, ...]) -> list[str]:
    """The shortest kind of name that tells the layers apart."""
    resolved = [path.resolve() for path in paths]
    for names in [p.name.removesuffix(".json") for p in resolved], [p.parent.name for p in resolved], resolved:
        if len(set(names)) == len(paths):
            return [click.format_filename(name) for name in names]
    raise InputError(f"{next(path for path in resolved if resolved.count(path) > 1)}: it is given twice")


def _label_files(truth: Path, report: Path | None) -> list[Path]:
    """Relative to `truth`, so that a file is its own one entry, `.`."""
    if not truth.is_dir():
        return [Path()]
    own_output = report and (report / "report.json").resolve()
    files = [file.relative_to(truth) for file in files_under(truth, [".json"]) if file.resolve() != own_output]
    if not files:
        raise InputError(f"{truth}: it holds no .json label files")
    return files


def _pair(clip: Path, truth: Path, layers: dict[str, Path], count_copies: bool) -> "Paired":
    from posecore.formats.coco import read_coco
    from posecore.metrics import pair_sets
    from posecore.poses import PoseSet

    labels = read_coco(truth / clip)
    found: dict[str, PoseSet] = {}
    for layer, path in layers.items():
        if (path / clip).exists():
            found[layer] = read_coco(path / clip)
        else:
            click.echo(f"Warning: {path / clip} is missing, so all its joints count as misses", err=True)
            found[layer] = PoseSet.from_tracks(labels.skeleton, {}, 0, 0, 0)
    name = clip.with_suffix("").as_posix() if clip.name else truth.stem
    return pair_sets(click.format_filename(name), labels, found, count_copies)


def _table(report: "Report") -> str:
    width = max(len("layer"), *map(len, report.layers))
    lines = ["layer".ljust(width) + "".join(f"   {title}" for title in _COLUMNS)]
    for name, layer in report.layers.items():
        cells = [(getattr(layer, key), digits, len(title) + 3) for title, (key, digits) in _COLUMNS.items()]
        lines.append(
            name.ljust(width)
            + "".join(("-" if value is None else f"{value:.{digits}f}").rjust(room) for value, digits, room in cells)
        )
    lines.append(f"\n{report.labelled_points:,} labelled points were scored.")
    if report.handed_back:
        lines.append(
            f"{report.handed_back:,} more were left out: a prediction repeats them exactly, as with keyframes."
        )
    return "\n".join(lines)
