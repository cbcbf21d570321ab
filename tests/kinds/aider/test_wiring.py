from tests.kinds.launches import write


def test_a_fork_of_aider_gets_its_own_copy_of_the_history(plan, tmp_path):
    write(tmp_path / "parent.md", "#### hi  \n")
    launch = plan("aider", action="fork", session=str(tmp_path / "parent.md"))
    assert launch.files == {launch.transcript_path: "#### hi  \n"}
    assert launch.session == "/agent/aider-history.md"
