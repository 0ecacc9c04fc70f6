from pathlib import Path

import click


@click.command("serve")
@click.argument("project", type=click.Path(file_okay=False, path_type=Path), default="posemend-project")
@click.option("--host", default="127.0.0.1", show_default=True, help="A loopback address.")
@click.option("--port", type=click.IntRange(0, 65535), help="Default: the first free one from 8740. 0 takes any.")
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def command(project: Path, host: str, port: int | None, no_browser: bool) -> None:
    """Open a project in the browser.

    PROJECT is a folder, which is made if need be. The default is ./posemend-project.
    """
    import threading
    import webbrowser

    from webapp.server import serve

    def announce(address: str) -> None:
        click.echo(f"Serving {project} at {address} (Ctrl+C stops)")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    serve(project, host, port, announce)
