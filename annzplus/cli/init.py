"""`annzplus init`: a folder with a config that runs as it stands."""

import argparse
import json
import shlex
from pathlib import Path

from annzplus.config.root import Config
from annzplus.files import user_path, write_new, write_text
from annzplus.pipeline.bundle import QUICK_START, ROOT

SCHEMA = "config.schema.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=user_path, help="made if it does not exist")


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.folder
    header = f"# yaml-language-server: $schema={SCHEMA}\n".encode()
    configs = QUICK_START.parent.glob("*.yaml")
    files = {folder / config.name: header + config.read_bytes() for config in configs}
    for resource in filter(Path.is_file, (ROOT / "resources").iterdir()):
        files[folder / "resources" / resource.name] = resource.read_bytes()
    write_new(files)
    write_text(folder / SCHEMA, json.dumps(Config.model_json_schema(), indent=1))
    print(f"Wrote {folder / 'config.yaml'} and the example data. Next:")
    print(f"  cd {shlex.quote(str(folder))} && annzplus run config.yaml")
