from pathlib import Path

from annzplus.pipeline.start import choose


def test_a_users_file_replaces_the_quick_start_whole(tmp_path):
    (tmp_path / "mine.yaml").write_text("samples: {mine: {path: a.csv}}\n")
    given = choose([tmp_path / "mine.yaml"], {"output": "out"})
    assert given == {"samples": {"mine": {"path": "a.csv"}}, "output": "out"}


def test_the_quick_start_runs_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = choose([], {"output": "out"})
    assert given["output"] == "out" and Path(given["samples"]["sdss"]["path"]).is_file()
