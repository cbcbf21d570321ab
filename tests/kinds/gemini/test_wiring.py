from tests.kinds.launches import write


def test_geminis_own_policies_stay_in_force(plan, tmp_path):
    assert f"--policy={tmp_path}/.gemini/policies" in plan("gemini").argv
    write(tmp_path / ".gemini/settings.json", '{"policyPaths": ["/a//b",], // mine\n}')
    assert "--policy=/a//b" in plan("gemini").argv
