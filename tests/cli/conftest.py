import pytest

from annzplus.cli import main
from annzplus.config.loading import load_yaml


@pytest.fixture
def inspect(tmp_path, capsys):
    """The command's output, and the config in it, which is also saved as config.yaml."""

    def inspect(*words):
        assert main(["inspect", *map(str, words)]) == 0
        text = capsys.readouterr().out
        (tmp_path / "config.yaml").write_text(text, encoding="utf-8")
        only_comments = all(line.startswith("#") for line in text.splitlines() if line)
        return text, None if only_comments else load_yaml(tmp_path / "config.yaml")

    return inspect
