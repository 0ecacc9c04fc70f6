"""Running a command on one clip, or on every video of a folder tree."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from posecore.errors import InputError
from posecore.files import files_under
from webapp.cli.terminal import progress_bar
from webapp.failures import explain

if TYPE_CHECKING:
    from distributed import Future

    from webapp.cli.batch_task import Task, Work

scheduler = click.option("--scheduler", metavar="ADDRESS", help="Send a folder tree's clips to this Dask scheduler.")
again = click.option("--again", is_flag=True, help="In a folder tree, also redo the clips that are done.")

Outcome = tuple["Task", str | None]
"""A task that is over, and why it failed if it did."""


def for_each_clip(
    source: Path, keys: Path | None, out: Path, work: "Work", scheduler: str | None = None, again: bool = False
) -> None:
    """Call `work(clip, its keys, its output)`. `keys` and `out` mirror a tree, where a bad file stops no other."""
    from posecore.video import VIDEO_SUFFIXES
    from webapp.cli.batch_task import Task, digest_of

    if not (videos := files_under(source, VIDEO_SUFFIXES)):
        if not scheduler:
            work(source, keys, out)
        elif failure := dict(_on_cluster([Task(work, source, keys, out, None)], scheduler)).popitem()[1]:
            raise InputError(failure)
        return
    if keys is not None and not keys.is_dir():
        raise InputError(f"{keys}: for a folder of videos, the labels must be a folder that mirrors it")
    settings, tasks, failed = digest_of(work), [], []
    written: dict[Path, Path] = {}

    def report(video: Path, failure: str) -> None:
        named = video.name in failure or video.with_suffix(".json").name in failure
        click.echo(f"Error: {failure if named else f'{video}: {failure}'}", err=True)
        failed.append(video.relative_to(source))

    for video in videos:
        name = video.relative_to(source).with_suffix(".json")
        try:
            if written.setdefault(name, video) != video:
                raise InputError(f"{video}: its output {name} would replace that of {written[name]}; rename one")
            if keys is not None and not (keys / name).is_file():
                raise InputError(f"{video}: its labels {keys / name} are missing")
            task = Task.of(work, settings, video, keys / name if keys else None, out / name)
            tasks += [task] * (again or not task.is_done())
        except (InputError, OSError) as error:
            report(video, explain(error))
    skipped = len(videos) - len(tasks) - len(failed)
    for task, failure in _on_cluster(tasks, scheduler) if scheduler and tasks else ((task, task()) for task in tasks):
        if failure:
            report(task.video, failure)
    counts = f"Done: {len(videos) - skipped - len(failed):,}. Skipped, as done before: {skipped:,}."
    click.echo(f"{counts} Failed: {len(failed):,}.")
    for name in sorted(failed):
        click.echo(f"  {click.format_filename(name)}")
    if failed:
        raise click.exceptions.Exit(1)


def _on_cluster(tasks: Iterable["Task"], address: str) -> Iterator[Outcome]:
    from webapp.jobs.cluster import Cluster, failure_of

    # The largest go first, so that no worker is left alone with a long one at the end.
    waiting = sorted(tasks, key=lambda task: task.size())
    total = len(waiting)
    sent: dict[Future, Task] = {}
    with closing(Cluster(address)) as cluster, progress_bar("Clips") as progress:
        if not cluster.threads():
            click.echo(f"Waiting for a worker to join {address}", err=True)
        while waiting or sent:
            for _ in range(min(len(waiting), max(cluster.threads(), 1) - len(sent))):
                task = waiting.pop()
                sent[cluster.submit("clip", task.from_anywhere())] = task
            cluster.await_news()
            for future in [future for future in sent if future.done()]:
                if future.status == "cancelled":
                    raise InputError(f"{address}: the Dask scheduler dropped the work; run it again for the rest")
                yield sent.pop(future), failure_of(future)
            progress(total - len(waiting) - len(sent), total)
