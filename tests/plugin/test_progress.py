import logging

import pytest

from q2_its2vec.core import classifier, compiled
from q2_its2vec.plugin import progress


@pytest.mark.parametrize(("module", "shown"), [(compiled, "Wait\n"), (classifier, "")])
def test_only_a_long_wait_is_explained_on_the_terminal(
    module, shown, tmp_path, monkeypatch, capsys
):
    terminal = tmp_path / "terminal"
    terminal.touch()
    monkeypatch.setattr(progress.os, "ctermid", lambda: terminal)
    module.log.log(logging.INFO, "Wait")
    assert terminal.read_text() == shown
    assert "Wait" in capsys.readouterr().err
