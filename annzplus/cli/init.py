"""`annzplus init`: a folder with a config that runs as it stands."""

import argparse
import json
import shlex
from pathlib import Path

from annzplus.config.root import Config
from annzplus.errors import UserError
from annzplus.files import atomic_write, user_path
from annzplus.pipeline.bundle import QUICK_START, ROOT

SCHEMA = "config.schema.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=user_path, help="made if it does not exist")


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.folder
    header = f"# yaml-language-server: $schema={SCHEMA}\n".encode()
    files = {folder / SCHEMA: json.dumps(Config.model_json_schema(), indent=1).encode()}
    for config in QUICK_START.parent.glob("*.yaml"):
        files[folder / config.name] = header + config.read_bytes()
    for resource in filter(Path.is_file, (ROOT / "resources").iterdir()):
        files[folder / "resources" / resource.name] = resource.read_bytes()
    for path, content in sorted(files.items()):
        old = path.resolve()
        if path.name != SCHEMA and old.exists() and old.read_bytes() != content:
            raise UserError(f"{path} already exists, and would be lost. Choose another folder.")
    for path, content in files.items():
        with atomic_write(path) as temporary:
            temporary.write_bytes(content)
    print(f"Wrote {folder / 'config.yaml'} and the example data. Next:")
    print(f"  cd {shlex.quote(str(folder))} && annzplus run config.yaml")
