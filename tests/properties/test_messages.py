import subprocess
import sys

STORIES = 12
ENDINGS = [
    "delivered",
    "replied",
    "not_delivered cancelled",
    "not_delivered expired",
    "not_delivered host_revoked",
    "unconfirmed host_revoked",
    "unconfirmed interrupted",
    "unconfirmed relay_lost_data",
]


def test_the_promises_hold_after_every_step(request):
    """In a process of its own, because a story replaces the clocks and needs a fixed hash seed."""
    command = [sys.executable, "-m", "tests.properties", "0", str(STORIES)]
    played = subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True)
    assert played.returncode == 0, played.stderr
    assert set(ENDINGS) <= {line.split(maxsplit=1)[1] for line in played.stdout.splitlines()}
