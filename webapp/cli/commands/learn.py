"""`posemend learn`: a tracker from a project's reviewed frames."""

from pathlib import Path

import click

from webapp.cli import project_options
from webapp.cli.terminal import progress_bar


@click.command()
@project_options.folder
@click.option("--skeleton", default="body14", show_default=True, help="Learn from the clips of this skeleton.")
@click.option("--steps", type=click.IntRange(10, 100_000), help="Of 8 poses each.  [default: 1500]")
@click.option("--use", is_flag=True, help="If the model is better, track the next clips with it.")
@project_options.database
def command(project: Path, skeleton: str, steps: int | None, use: bool, database: str | None) -> None:
    """Train a tracker on a project's reviewed frames."""
    from webapp.jobs.learning import learn
    from webapp.jobs.trackers import model_path
    from webapp.store import models
    from webapp.store.project import Project
    from webapp.store.skeletons import skeleton_named

    with Project(project, database=database) as opened, progress_bar("Learning") as progress:
        with opened.write() as session:
            row = skeleton_named(session, skeleton)
        model = learn(opened, row.id, steps or models.USUAL_STEPS, progress)
        if model.file and use:
            with opened.write() as session:
                models.set_learnt(session, row, "in_use", model)
    click.echo(f"Clips learnt from: {len(model.learnt_from)}. Held out: {len(model.held_out)}.")
    click.echo(f"PCK on {model.points:,} held-out joints: {model.old_pck} before, {model.new_pck} with the new model.")
    if model.file is None:
        click.echo("That is not clearly better, so the model was not kept.")
    else:
        offer = "It tracks the next clips." if use else "To track the next clips with it, choose it under Trackers."
        click.echo(f"The model is {model_path(opened, model.file)}. {offer}")
