"""The nginx examples of the docs, on a real nginx. pytest runs this file only when it is named."""

import re
from contextlib import ExitStack
from pathlib import Path

from tests.deploy.test_stack import Service
from tests.support.conversation import Conversation
from tests.support.servers import RedisServer, Relay, free_port, wait_until

DOCS = Path(__file__).resolve().parents[2] / "docs"


def example(page):
    return re.search(r"(?s)```nginx\n(.*?)```", (DOCS / page).read_text())[1]


def nginx(folder, port, relays):
    upstream = example("scaling.md")
    for usual, relay in zip(re.findall(r"127\.0\.0\.1:\d+", upstream), relays, strict=True):
        upstream = upstream.replace(usual, relay.listen)
    locations = example("relay.md").replace("127.0.0.1:8470", "relay")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"user {folder.owner()} {folder.group()};\n"
        f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}\n"
        f"http {{ access_log off; {scratch} {upstream} server {{ listen 127.0.0.1:{port}; {locations} }} }}"
    )
    return Service(folder, "nginx", ["nginx", "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"])


def test_real_hosts_work_through_nginx_and_a_rolling_restart(tmp_path, new_host):
    port = free_port()
    with ExitStack() as running:
        store = running.enter_context(RedisServer(tmp_path))
        public = ("--public-url", f"ws://127.0.0.1:{port}")
        relays = [running.enter_context(Relay(tmp_path, store.url, args=public)) for _ in range(2)]
        running.enter_context(nginx(tmp_path, port, relays))
        wait_until((tmp_path / "pid").exists, "nginx")
        door = Relay(tmp_path, listen=f"127.0.0.1:{port}")
        assert [door.get(path)[0] for path in ("/readyz", "/metrics")] == [200, 404]

        laptop = new_host("laptop").enroll(relays[0].invite())
        gpu = new_host("gpu").enroll(laptop.invite())
        with Conversation(laptop, gpu) as conversation:
            conversation.flows()
            assert "<" in laptop.json("read", "far")["text"]
            for relay in relays:
                conversation.flows()
                relay.stop()
                conversation.flows()
                relay.start()
            conversation.finish()
