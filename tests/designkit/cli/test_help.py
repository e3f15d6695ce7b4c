"""What every command owes its user: an example that parses, --json, completion, and a page."""

import re
import shlex
from pathlib import Path

import click
import pytest
from click.shell_completion import ShellComplete

from designkit.cli.root import COMMANDS, root


def subcommand(group, name):
    return group.get_command(click.Context(group), name)


def with_subcommands(name, command):
    yield name, command
    for below in getattr(command, "commands", ()):
        yield from with_subcommands(f"{name} {below}", subcommand(command, below))


def parse(example):
    """Raise if the line names an unknown command or option, or lacks a required one."""
    command, words = root, shlex.split(example.split(" > ")[0], comments=True)[1:]
    while isinstance(command, click.Group):
        command = subcommand(command, words.pop(0))
    command.make_context("designkit", words)


@pytest.mark.parametrize("top", COMMANDS)
def test_every_command_has_an_example_that_parses(top):
    for name, command in with_subcommands(f"designkit {top}", subcommand(root, top)):
        text = re.sub(r"\\\n", " ", command.help)
        examples = re.findall(rf"^ *({name} ?.*)$", text, re.MULTILINE)
        assert examples, name
        for example in examples:
            parse(example)
        options = [flag for parameter in command.params for flag in parameter.opts]
        assert isinstance(command, click.Group) or "--json" in options, name


def test_a_wrong_example_would_be_caught():
    with pytest.raises(click.NoSuchOption):
        parse("designkit convert a.csv b.csv --plates 96")


def test_the_manual_lists_every_command():
    page = (Path(__file__).parents[3] / "docs" / "commands.md").read_text("utf-8")
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)) == set(COMMANDS)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("conv", "convert"), ("plot wit", "witness"), ("verify ru", "ruff"), ("decode --c", "--ct")],
)
def test_completion(typed, offered):
    *words, last = typed.split()
    items = ShellComplete(root, {}, "designkit", "").get_completions(words, last)
    assert offered in [item.value for item in items]
