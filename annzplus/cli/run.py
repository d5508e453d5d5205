"""`annzplus run`: the Snakemake workflow from an installed package, with short output."""

import argparse
import hashlib
import re
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from annzplus.errors import ERROR_PREFIX, UserError
from annzplus.files import write_text
from annzplus.pipeline.bundle import PROFILES, SNAKEFILE

_PROGRESS = re.compile(r"(\d+) of (\d+) steps")
# Snakemake's own words when it has run all jobs, or found none to run.
_FINISHED = re.compile(r"\(100%\) done|Nothing to be done")

_LAST_JOB = re.compile(r"(local)?rule all:")
_SLURM_LOG = re.compile(r"\.snakemake/slurm_logs/.*?/\d+\.log")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "annzplus run CONFIG [--cores N] [--profile NAME] [Snakemake's options]"
    parser.epilog = "All other options go to Snakemake, such as --dry-run or --keep-going."
    parser.add_argument("config", metavar="CONFIG", help="a YAML file; `annzplus init` writes one")
    parser.add_argument("-c", "--cores", metavar="N", help="cores to use (default: all)")
    parser.add_argument(
        "--profile", metavar="NAME", help="`slurm`, or a Snakemake profile of yours"
    )
    parser.add_argument("--verbose", action="store_true", help="show all of Snakemake's output")


def run(arguments: argparse.Namespace) -> int:
    import yaml

    from annzplus.cli.summary import closing_lines
    from annzplus.config.loading import load_yaml
    from annzplus.config.root import validate

    given = load_yaml(arguments.config)
    config = validate(given, arguments.config)
    # A frozen copy: cluster jobs read the config again, perhaps after the user has edited it.
    text = yaml.safe_dump(given, sort_keys=False, default_style='"')
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    frozen = Path(".snakemake", "annzplus", f"{digest}.yaml")
    write_text(frozen, text)
    command = [sys.executable, "-P", "-m", "snakemake", *arguments.snakemake]
    command += ["--snakefile", str(SNAKEFILE), "--configfile", str(frozen.resolve())]
    command += ["--workflow-profile", str(PROFILES / "default")]
    if profile := arguments.profile:
        shipped = not (Path(profile) / "config.yaml").exists() and (PROFILES / profile).is_dir()
        if shipped and profile == "slurm" and not find_spec("snakemake_executor_plugin_slurm"):
            raise UserError("Slurm needs a plugin: pip install snakemake-executor-plugin-slurm")
        command += ["--profile", str(PROFILES / profile) if shipped else profile]
    if arguments.cores or not profile:
        command += ["--cores", arguments.cores or "all"]

    signals: list[int] = []
    # Ctrl-C reaches Snakemake by itself, which then stops its jobs. This comes first, or a run
    # that a script put in the background would make Snakemake ignore that signal.
    signal.signal(signal.SIGINT, lambda number, _: signals.append(number))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as process:

        def stop(number: int, _: object) -> None:
            signals.append(number)
            process.send_signal(signal.SIGINT)

        signal.signal(signal.SIGTERM, stop)
        lines = _follow(process.stderr or (), arguments.verbose)
    if signals and process.returncode:
        print("Interrupted. Run the same command again to go on.", file=sys.stderr)
        return 128 + signals[0]
    finished = [line for line in lines if _FINISHED.search(line)]
    if process.returncode or not finished:
        if not arguments.verbose:
            sys.stderr.writelines(_mistakes(lines) or lines[-40:])
        return 1 if process.returncode else 0
    if idle := "Nothing" in finished[-1]:
        print("Nothing to be done: every result that was asked for is up to date.")
    # A target or an option may pick some jobs, and the other results may then be an old config's.
    if any(map(_LAST_JOB.match, lines)) or (idle and not arguments.snakemake):
        print(*closing_lines(config), sep="\n")
    return 0


def _mistakes(lines: list[str]) -> list[str]:
    """Each of our messages once. Those of a cluster's jobs are in the logs that Snakemake names."""
    said = list(lines)
    for log in dict.fromkeys(_SLURM_LOG.findall("".join(lines))):
        with suppress(OSError):
            said += Path(log).read_text(encoding="utf-8", errors="replace").splitlines(True)
    return list(dict.fromkeys(line for line in said if line.startswith(ERROR_PREFIX)))


def _follow(stream: Iterable[str], verbose: bool) -> list[str]:
    """Turn Snakemake's messages into a progress bar, and give them all back."""
    from annzplus.cli.progress import progress_bar

    lines = []
    with progress_bar(unit="job", disable=verbose) as bar:
        for line in stream:
            lines.append(line)
            if verbose:
                sys.stderr.write(line)
            elif progress := _PROGRESS.match(line):
                bar.total = int(progress[2])
                bar.update(int(progress[1]) - bar.n)
    return lines
