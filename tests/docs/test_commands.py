"""Every command line that the manual shows is one that the real parser takes."""

import argparse
import re
import runpy
import shlex
import sys
from itertools import groupby

import click
import pytest

from tests.docs.manual import PAGES, ROOT, blocks, code_spans
from webapp.cli import main


class Parsed(Exception):
    """Ends a script before it starts its work."""


def invocations(line):
    """The words of each `posemend` or `python` command in a line of shell."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for _, group in groupby(lexer, lambda word: word in ("&&", "||", "|", ";", "(", ")", ">")):
        program, *words = group
        if (program := program.removeprefix(".venv/bin/")) in ("posemend", "python"):
            yield [program, *words]


COMMANDS = [
    words
    for block in blocks("sh")
    for line in block.commands
    if re.search(r"\b(posemend|python) ", line)
    for words in invocations(line)
]


def subcommand(words):
    """The command that the first words name, and the other words."""
    command = main
    while isinstance(command, click.Group) and words and re.fullmatch("[a-z]+", words[0]):
        command = command.get_command(click.Context(command), words[0])
        assert command, f"there is no command {words[0]}"
        words = words[1:]
    return command, words


def options_of(command):
    """With those of its subcommands."""
    context = click.Context(command)
    found = {name for option in command.get_params(context) for name in option.opts + option.secondary_opts}
    names = command.list_commands(context) if isinstance(command, click.Group) else []
    return found.union(*(options_of(command.get_command(context, name)) for name in names))


@pytest.mark.parametrize("words", [words for words in COMMANDS if words[0] == "posemend"], ids=" ".join)
def test_posemend_takes_the_line(words, monkeypatch):
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: value)  # the files need not be there
    command, arguments = subcommand(words[1:])
    assert not isinstance(command, click.Group)
    command.make_context("posemend", arguments)


@pytest.mark.parametrize("words", [words for words in COMMANDS if words[0] == "python"], ids=" ".join)
def test_the_script_takes_the_line(words, monkeypatch):
    parse_args = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser):
        parts = getattr(parse_args(parser), "parts", ())  # of a benchmark, which checks them itself
        assert set(parts) <= set(re.findall(r"\w+", parser.format_usage()))
        raise Parsed

    script, *arguments = [f"{words[2].replace('.', '/')}.py", *words[3:]] if words[1] == "-m" else words[1:]
    assert "parse_args" in (source := (ROOT / script).read_text("utf-8")) or "run_parts" in source, "it would run"
    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    monkeypatch.setattr(sys, "argv", [script, *arguments])
    with pytest.raises(Parsed):
        runpy.run_path(str(ROOT / script), run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_options_in_the_text_exist(page):
    scripts = "".join(script.read_text("utf-8") for script in ROOT.glob("benchmarks/*.py"))
    anywhere = options_of(main) | set(re.findall(r'"(--[a-z-]+)"', scripts))
    for span in code_spans(page):
        named = set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", span))
        if span.startswith("posemend "):
            assert named <= options_of(subcommand(span.split()[1:])[0]), span
        elif span.startswith("--"):
            assert named <= anywhere, span


def test_the_page_of_commands_lists_them_all():
    assert set(main.list_commands(click.Context(main))) <= set(code_spans(ROOT / "docs/command-line.md"))


def test_ci_runs_the_readmes_test_command():
    (line,) = [line for block in blocks("sh") if block.page == PAGES[0] for line in block.commands if "pytest" in line]
    assert line in (ROOT / ".ci/run").read_text().splitlines()
