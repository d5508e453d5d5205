import pytest

from annzplus.cli import main


@pytest.mark.parametrize("spelling", ["", "new/.."])
def test_init_never_overwrites_an_edited_config(tmp_path, capsys, spelling):
    assert main(["init", str(tmp_path)]) == main(["init", str(tmp_path)]) == 0
    (tmp_path / "config.yaml").write_text("mine")
    assert main(["init", str(tmp_path / spelling)]) == 1
    assert "config.yaml already exists" in capsys.readouterr().err
    assert (tmp_path / "config.yaml").read_text() == "mine"


def test_a_misspelt_command_gets_the_nearest(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["inspct"])
    assert "Did you mean 'inspect'?" in capsys.readouterr().err
