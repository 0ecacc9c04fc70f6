"""`posemend import`: another tool's labels, or any model's predictions, into a clip."""

from pathlib import Path
from typing import Any

import click

from posecore.errors import InputError
from webapp.cli import data_options, project_options
from webapp.cli.data_options import counted
from webapp.cli.terminal import progress_bar


def _pairs(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in text for text in texts):
        raise click.BadParameter(f"give it as {parameter.metavar}")
    return dict(text.rpartition("=")[::2] for text in texts)


@click.command("import")
@click.argument("project", type=click.Path(path_type=Path))
@click.argument("labels", type=click.Path(path_type=Path))
@click.option("--clip", help="The clip's name or id. A project of one clip needs none.")
@click.option(
    "--as",
    "kind",
    type=click.Choice(["labels", "predictions", "marked"]),
    help="A person's labels, a model's predictions, or each point as the file marks it (the default).",
)
@data_options.joints
@click.option("--joint-map", metavar="THEIRS=OURS", multiple=True, callback=_pairs, help="Map a joint; repeatable.")
@click.option("--from", "source_clip", metavar="NAME", help="Which clip to take from a file of several.")
@click.option(
    "--numbering",
    type=click.Choice(["frames", "files", "from0", "from1", "order"]),
    help="Which frame a picture is: by the file's frame numbers, by the clip's file names, "
    "by the number in its name counted from 0 or 1, or by its place in the file.",
)
@click.option("--offset", type=click.IntRange(-(10**9), 10**9), default=0, help="Add this to every frame number.")
@click.option("--scale", type=click.Choice(["yes", "no"]), help="Scale poses from pictures of another size.")
@click.option(
    "--person", "people", metavar="TRACK=N|new|skip", multiple=True, callback=_pairs, help="Map a track; repeatable."
)
@click.option("--overwrite", is_flag=True, help="Replace points that a person has placed or accepted.")
@click.option("--preview", is_flag=True, help="Show what would be done, and change nothing.")
@project_options.database
def command(project: Path, labels: Path, clip: str | None, preview: bool, database: str | None, **choices: Any) -> None:
    """Import a label file, folder or zip into a clip, as one step that the editor can undo."""
    from pydantic import ValidationError

    from posecore.formats.dataset import Unclear
    from webapp.actions.clip_names import clips_called
    from webapp.actions.import_request import ImportRequest
    from webapp.actions.label_import import LabelImport
    from webapp.context import author
    from webapp.store.clips import all_clips
    from webapp.store.project import Project

    try:
        request = ImportRequest(**choices)
    except ValidationError as error:
        fault = error.errors()[0]
        raise click.UsageError(f"{fault['input']!r:.60}: {fault['msg']}") from error
    with Project(project, database=database) as opened, data_options.asking():
        with opened.read() as session:
            clips = clips_called(all_clips(session), clip) if clip else all_clips(session)
        if len(clips) != 1:
            listed = ", ".join(f"{each.id} for {each.name}" for each in clips[:10])
            raise InputError(f"{project}: " + (f"say which clip with --clip: {listed}" if clips else "it has no clip"))
        with progress_bar("Reading" if preview else "Importing") as progress:
            work = LabelImport(opened, clips[0].id, labels, click.format_filename(labels), request, progress)
            edit, shown = (None, work.preview()) if preview else work.apply(author())
        if question := shown["question"]:
            raise Unclear(**question)
    click.echo(_described(shown, request.overwrite))
    data_options.echo_notes(shown["notes"])
    click.echo(f"Imported into {clips[0].name} as revision {edit.revision}." if edit else "Nothing was changed.")


def _described(shown: dict[str, Any], overwrite: bool) -> str:
    frames, read = shown["frames"], shown["read"]
    joints = ", ".join(joint + f" as {to}" * (to != joint) for joint, to in shown["joints"] if to)
    goes = {"new": "a new person", "skip": "nobody"}
    lines = [
        f"Read {shown['format']}: {counted(read['poses'], 'pose')} with {counted(read['points'], 'point')}.",
        f"Frames: {frames['count']:,}, from {frames['first']} to {frames['last']}.",
        f"Joints: {joints}.",
        *(f"Track {p['track']} goes to {goes.get(p['to'], 'person ' + str(p['to']))}." for p in shown["people"]),
        f"New points: {counted(shown['labels'], 'label')} and {counted(shown['predictions'], 'prediction')}.",
    ]
    if shown["conflicts"]:
        fate = "replaced" if overwrite else "kept unless you give --overwrite"
        lines.append(f"Labels that differ from the file's, {fate}: {shown['conflicts']:,}.")
    return "\n".join(lines)
