"""`posemend serve`: a project in the browser."""

from pathlib import Path

import click

from webapp.cli import project_options


@click.command("serve")
@click.argument("project", type=click.Path(file_okay=False, path_type=Path), default="posemend-project")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but a loopback address needs accounts.")
@click.option("--public-url", metavar="URL", help="Where browsers reach it through a proxy. This needs accounts.")
@click.option("--proxy", metavar="ADDRESS", help="The proxy's IP address, if it is on another machine.")
@click.option("--port", type=click.IntRange(0, 65535), help="Default: the first free one from 8740. 0 takes any.")
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
@project_options.database
@click.option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask scheduler's workers.")
def command(
    project: Path,
    host: str,
    public_url: str | None,
    proxy: str | None,
    port: int | None,
    no_browser: bool,
    **places: str | None,
) -> None:
    """Open a project in the browser.

    PROJECT is a folder, which is made if need be. The default is ./posemend-project.
    """
    import threading
    import webbrowser

    from webapp.serving.server import serve
    from webapp.team.exposure import Exposure

    exposure = Exposure.of(host, public_url, proxy)

    def announce(address: str) -> None:
        click.echo(f"Serving {project} at {address} (Ctrl+C stops)")
        if exposure.origin:
            click.echo(f"Browsers reach it at {exposure.origin}/")
        if exposure.is_in_the_clear:
            click.echo("Warning: passwords will cross the network unencrypted; see --public-url", err=True)
        if exposure.is_local and not no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    serve(project, exposure, port, announce, **places)
