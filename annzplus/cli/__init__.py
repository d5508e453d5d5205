"""The `annzplus` command."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from annzplus import __version__
from annzplus.errors import ERROR_PREFIX, UserError, suggest
from annzplus.process import ONE_ACCELERATE_THREAD, keep_freed_memory
from annzplus.steps import hide_pandas

# Each command's module has `add_arguments(parser)` and `run(arguments)`. Only one is imported.
COMMANDS = {
    "init": ("init", "write a working config and the example data to a folder"),
    "inspect": ("inspect", "show what a catalogue or a committee holds, and a config to edit"),
    "filters": ("filters", "list the filter curves that a sample's `filters` can name"),
    "run": ("run", "train, evaluate and predict all that a config asks for"),
    "predict": ("predict", "give redshifts to one catalogue, from a committee file"),
    "show": ("show", "draw some objects' photometry, best models and p(z)"),
    "import": ("import_weights", "turn ANNz weight files into a committee file"),
    "export": ("export_weights", "turn a committee file into ANNz weight files"),
}


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="annzplus",
        description="Photometric redshifts from committees of small neural networks.",
        epilog="To start: annzplus init demo && cd demo && annzplus run config.yaml",
    )
    parser.add_argument("--version", action="version", version=f"annzplus {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    if words and words[0] not in COMMANDS and (advice := suggest(words[0], COMMANDS)):
        parser.error(f"unknown command {words[0]!r}.{advice}")
    for name, (home, summary) in COMMANDS.items():
        sentence = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=sentence, allow_abbrev=False)
        if list(words[:1]) == [name]:
            module = import_module(f"annzplus.cli.{home}")
            module.add_arguments(command)
            command.set_defaults(command=module.run)
    if list(words[:1]) != ["run"]:
        return parser.parse_args(words)
    arguments, others = parser.parse_known_args(words)
    arguments.snakemake = others
    return arguments


def main(words: Sequence[str] | None = None) -> int:
    """The exit code is 0 on success, 1 on a failure, 2 on wrong usage and 130 on Ctrl-C."""
    if words is None and sys.argv[1:2] == ["predict"]:
        os.environ.update(ONE_ACCELERATE_THREAD)
        hide_pandas()
        keep_freed_memory()
        # Collecting numba's objects at the exit would take a third of a second.
        atexit.register(gc.freeze)
    arguments = parse(sys.argv[1:] if words is None else words)
    try:
        return int(arguments.command(arguments) or 0)
    except BrokenPipeError:
        return 1
    except (UserError, OSError) as error:
        print(f"{ERROR_PREFIX}{error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
