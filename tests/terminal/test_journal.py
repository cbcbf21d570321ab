import os

import pytest

from host_agent.base import boot
from host_agent.terminal.holder import files, journal


@pytest.mark.parametrize("closed", [True, False])
def test_lines_may_be_missing_only_after_a_crash_of_the_machine(tmp_path, monkeypatch, closed):
    record = journal.Journal(str(tmp_path))
    record.record(journal.PASTED, "one")
    if closed:
        record.close()
    assert journal.stages(str(tmp_path), "one") == {journal.PASTED}
    monkeypatch.setattr(boot, "boot_id", lambda: "another")
    assert (journal.INCOMPLETE in journal.stages(str(tmp_path), "one")) != closed


def test_it_stays_small_and_keeps_the_latest(tmp_path):
    record = journal.Journal(str(tmp_path))
    for number in range(20_000):
        record.record(journal.PASTED, f"{number:032}")
    record.close()
    assert os.path.getsize(tmp_path / files.JOURNAL) < 300_000
    assert journal.stages(str(tmp_path), f"{19_500:032}") == {journal.PASTED}
