"""Every example in the manual, in a copy of the folder that the quick start leaves behind.

A page's blocks run in order. `sh` and `python` blocks must succeed, and the Python ones share their
names. A `yaml` block must be a valid config, alone or on top of the quick start's. A block that
opens with a comment such as `# mine.yaml` is saved under that name. A page's blocks from a
`<!-- slow -->` line on are left to the slow suite.
"""

import fcntl
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from shlex import quote

import jsonschema
import pytest

from annzplus import UserError
from annzplus.config.loading import load_yaml
from annzplus.config.root import validate

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```", re.MULTILINE)
FILE_NAME = re.compile(r"# (Snakefile|[\w./-]+\.(?:yaml|smk))\n")
SLOW = "<!-- slow -->"
# .ci/installs runs the README's set-up lines in a fresh clone. Benchmarks have a test of their own.
ELSEWHERE = re.compile(r"^(python3 -m venv|.*python -m benchmarks).*\n", re.MULTILINE)
# Each benchmark's options for a small size, and what it needs beyond the tests' own packages.
BENCHMARKS = {
    "": ("kernels", ""),
    ".absent_bands": ("sdss --rows 1000 --members 1", "shared"),
    ".ablation": ("--catalogues lrg --pieces blends --repeats 1", "shared"),
    ".classes": ("--rows 1500", "shared"),
    ".flags": ("sdss", "shared"),
    ".intervals": ("--parts depth --catalogues sdss", "shared"),
    ".nz": ("--parts time --rows 3000", ""),
    ".nz_ablation": ("--draws 1", "shared"),
    ".template_ablation": ("fit --cases dc2:few --pieces 'zero points'", "shared"),
    ".catalogue_report": ("--rows 3000", ""),
    ".offsets": ("sdss", "shared"),
    ".nz_fields": ("--draws 1", "shared"),
    ".dask_workers": ("--rows 2400 --repeats 1", "distributed"),
    ".properties": ("candels", "shared"),
    ".prediction": ("sdss --rows 3000", "shared flexcode"),
    ".release": (
        f"{quote(str(ROOT))} --configs --catalogues dc2 --recipes annz+ --rows 3000 --repeats 1",
        "shared",
    ),
    ".report": ("--parts size --rows 2000", ""),
    ".scarce": ("--hdfn", "shared"),
    ".spectroscopy": ("--rows 3000", ""),
    ".accuracy": ("lrg", "shared"),
    ".bands": ("--bands 3 --rows 300 --predicted 300", "flexcode"),
    ".ingest": ("--rows 2000 --formats csv fits", ""),
    ".interfaces": ("--rows 300 --predicted 300", "rail.core"),
    ".kernels": ("--rows 500", ""),
    ".scaling": ("--rows 300", ""),
    ".shift": ("--members 1 --parts bright", "shared"),
    ".study": ("--output out --samples lrg --size 2", "shared"),
    ".study_2004": ("--output out", "shared"),
    ".survey": ("--rows 3000 --large 6000 --files 3 --no-peers", ""),
    ".training": ("--rows 1000", "shared torch"),
}


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-euo", "pipefail", "-c", script]
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    done = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, **options)
    assert done.returncode == 0, f"{script}\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
    return done.stdout


@pytest.fixture(scope="session")
def quick_start(tmp_path_factory):
    """The folder and what was printed. It is made once, however many workers there are."""
    base = tmp_path_factory.getbasetemp()
    home = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "mes données"
    home.mkdir(exist_ok=True)
    with open(home / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "printed").exists():
            script = "annzplus init demo && cd demo && annzplus run config.yaml --cores 2"
            (home / "printed").write_text(shell(script, home))
    return home / "demo", (home / "printed").read_text()


def test_the_quick_start_ends_with_its_metrics_and_its_report(quick_start):
    folder, printed = quick_start
    lines = printed.splitlines()
    assert lines[-1] == "Report: results/report.html"
    assert (folder / "results/report.html").stat().st_size > 100_000
    rows = {row[1]: float(row[2]) for row in map(str.split, lines) if row[:1] == ["sdss"]}
    assert rows.keys() == {"annz", "annz+", "mixture"}
    assert max(rows.values()) < 0.03


def check_config(path, schema):
    given = load_yaml(path)
    try:
        validate(given)
    except UserError:
        base = load_yaml(ROOT / "config/config.yaml")
        given = base | {
            key: base[key] | value if key in base and isinstance(value, dict) else value
            for key, value in given.items()
        }
        validate(given)
    jsonschema.validate(given, schema)


@pytest.fixture
def schema(quick_start):
    return json.loads((quick_start[0] / "config.schema.json").read_text())


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("config/*.yaml")))
def test_the_schema_accepts_each_shipped_config(quick_start, schema, name):
    path = quick_start[0] / name
    assert path.read_text().startswith("# yaml-language-server: $schema=config.schema.json\n")
    jsonschema.validate(load_yaml(path), schema)


@pytest.mark.parametrize(
    "keys", [{"sample": {}}, {"models": {"a": {"recipe": "anz"}}}, {"models": {"a": {"seed": 1}}}]
)
def test_the_schema_refuses_a_misspelling(schema, keys):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(load_yaml(ROOT / "config/config.yaml") | keys, schema)


def cases():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        name = page.relative_to(ROOT).with_suffix("").as_posix().removeprefix("docs/")
        if BLOCK.search(quick := text.partition(SLOW)[0]):
            yield pytest.param(quick, id=name)
        if SLOW in text:
            yield pytest.param(text, id=f"{name}-whole", marks=pytest.mark.slow)


@pytest.mark.parametrize("text", list(cases()))
def test_a_page_s_examples(text, quick_start, schema, tmp_path, monkeypatch):
    for extra in set(re.findall(r"^(?:from|import) (rail|qp|dask)\b", text, re.MULTILINE)):
        pytest.importorskip({"rail": "rail.core"}.get(extra, extra))
    folder = shutil.copytree(quick_start[0], tmp_path / "demo")
    monkeypatch.chdir(folder)
    names = {}
    for indent, language, body in BLOCK.findall(text):
        assert language in ("sh", "python", "yaml", "text"), body
        body = re.sub(f"(?m)^{indent}", "", body)
        named = FILE_NAME.match(body)
        path = folder / named[1] if named else tmp_path / "block"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(body, encoding="utf-8")
        if language == "yaml":
            check_config(path, schema)
        elif language == "sh":
            shell(ELSEWHERE.sub("", body), folder)
        elif language == "python" and not named:
            names = runpy.run_path(str(path), names)


def test_the_manual_names_no_untested_benchmark():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert set(re.findall(r"python -m benchmarks(\.\w+)", text)) <= BENCHMARKS.keys()


@pytest.mark.slow
@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_benchmark_prints_its_table(name, request, tmp_path, monkeypatch):
    options, needs = BENCHMARKS[name]
    for need in needs.split():
        (request.getfixturevalue if need == "shared" else pytest.importorskip)(need)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    assert re.search(r"\| *\d", shell(f"python -m benchmarks{name} {options}", tmp_path))


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
