"""Where the workflow's own files are: the Snakefile, rules, profiles, configs and example."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# The checkout comes first, because an editable install leaves a stale copy in site-packages.
_CHECKOUT = (PACKAGE.parent / "workflow" / "rules" / "common.smk").is_file()

ROOT = PACKAGE.parent if _CHECKOUT else PACKAGE / "bundle"
SNAKEFILE = ROOT / "Snakefile"
PROFILES = ROOT / "workflow" / "profiles"
QUICK_START = ROOT / "config" / "config.yaml"
