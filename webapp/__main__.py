"""`python -m webapp` is `posemend`."""

from webapp.cli import main

if __name__ == "__main__":
    main(prog_name="posemend")
