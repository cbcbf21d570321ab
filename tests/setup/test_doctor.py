import subprocess

from host_agent.kinds.catalog import load_kinds
from tests.setup.programs import faults, findings


def test_doctor_finds_local_faults_and_its_fixes_work(bare_host, programs):
    host = bare_host()
    assert faults(findings(host)) == {"agents": "warning"}

    kinds = load_kinds({})
    programs.add("claude", f"echo '{kinds['claude'].tested_version} (Claude Code)'")
    programs.add("codex", "echo codex-cli 0.9.0")
    programs.add("gemini", "echo 1000.0.0")
    programs.add("aider", "exit 1")
    (host.home / "keys.json").chmod(0o644)
    host.write_settings("[agents]\nmpc = false")
    found = findings(host)
    assert faults(found) == {
        "folders": "failed",
        "settings": "failed",
        "agent aider": "failed",
        "agent codex": "warning",
        "agent gemini": "warning",
        "skill": "warning",
        "integration": "warning",
    }
    assert "older" in found["agent codex"]["detail"] and "newer" in found["agent gemini"]["detail"]
    assert kinds["codex"].install_hint in found["agent codex"]["fix"]
    assert "line 2" in found["settings"]["detail"]

    subprocess.run(found["folders"]["fix"].split("`")[1], shell=True, check=True)
    host.write_settings("")
    for name in ("skill", "integration"):
        host.json(*found[name]["fix"].split("`")[1].split()[1:])
    (programs.folder / "aider").unlink()
    done = host.run("doctor")
    warned = [line.split()[2] for line in done.stdout.decode().splitlines() if line.startswith("WARNING")]
    assert (done.returncode, warned, done.stdout.count(b"Fix: ")) == (0, ["codex", "gemini"], 2)
