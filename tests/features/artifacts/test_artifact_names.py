import os
import re
import shlex
import unicodedata

import pytest

from host_agent.access.party import THE_PERSON
from host_agent.features.artifacts import files
from host_agent.features.artifacts.records import Artifact
from shared.codec import Malformed, decode, encode
from shared.errors import LongwireError
from tests.features.office.server.visitor import Visitor
from tests.support.direct import ask
from tests.support.mcp_client import serving
from tests.support.servers import becomes

NAMES = [
    *("σχέδιο.md", "計画.md", "योजना.md", "a b.md", "a-b.md", "A-B.md", "it's $(x).md"),
    *(f"{'long' * 50}{end}.md" for end in "12"),
]


def put(host, path, text):
    (file := host.work / path).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return str(file)


def texts(host):
    names = [each["name"] for each in ask(host, "artifact_list")]
    return {name: ask(host, "artifact_show", name=name)["text"] for name in names}


def test_a_name_in_any_script_is_kept_from_one_hosts_disk_to_anothers(laptop, gpu):
    for name in NAMES:
        ask(laptop, "artifact_publish", path=put(laptop, name, name))
        ask(gpu, "artifact_get", name=name, to=str(gpu.work))
    assert texts(gpu) == {name: (gpu.work / name).read_text() for name in NAMES} == {n: n for n in NAMES}

    as_on_a_mac = unicodedata.normalize("NFD", "résumé.md")
    assert laptop.json("artifact", "publish", put(laptop, as_on_a_mac, "mine"))["name"] == "résumé.md"
    assert laptop.refusal("artifact", "publish", put(laptop, "b/a b.md", "other"))["code"] == "name_taken"
    assert {gpu.json("artifact", "show", name)["text"] for name in (as_on_a_mac, "résumé.md")} == {"mine"}


async def test_a_message_names_them_and_its_frame_says_how_to_get_them(host):
    worker = host.start("worker")
    for name in ("計画.md", "a b.md", "a", "it's $(x).md"):
        ask(host, "artifact_publish", path=put(host, name, name))
    host.json("send", "worker", "見て#計画.mdと #a b.md.", "--attach", put(host, "σχέδιο 2.md", "attached"))
    async with serving(host, "--name", "ide") as ide:
        await ide.json("send", target="worker", body="And this", attach=["it's $(x).md"])
    heard = worker.wait_to_hear("見て") + worker.wait_to_hear("And this")
    saved = {}
    for number, command in enumerate(set(re.findall("`longwire (artifact get [^`]+)`", heard))):
        assert shlex.split(command) == command.split() and "$" not in command
        (folder := host.work / str(number)).mkdir()
        name = worker.json(*command.split(), "--to", str(folder))["name"]
        saved[re.sub("-[0-9a-f]{8}", "", name)] = (folder / name).read_text()
    assert saved == {"σχέδιο-2.md": "attached"} | {
        name: name for name in ("計画.md", "a b.md", "it's $(x).md")
    }
    assert {each["text"] for each in worker.json("context")} == set(saved.values())


def test_only_the_same_file_or_a_name_that_was_given_replaces_an_artifact(host):
    first, second = put(host, "a/README.md", "a"), put(host, "b/README.md", "b")
    host.json("artifact", "publish", first)
    refusal = host.refusal("artifact", "publish", second)
    assert refusal["code"] == "name_taken" and "--name b-README.md" in refusal["message"]
    host.json("artifact", "publish", second, "--name", "b-README.md")
    for folder in "ab":
        put(host, f"{folder}/README.md", f"{folder} again")
        host.json("artifact", "publish", f"{folder}/README.md")
    assert texts(host) == {"README.md": "a again", "b-README.md": "b again"}

    office = Visitor(host)
    office.call("artifact_publish", path=put(host, "env", "plain"))
    assert office.call("artifact_publish", path=put(host, ".env", "hidden"))["error"]["code"] == "name_taken"
    link, other = host.work / "a/latest", host.work / "b/latest"
    other.symlink_to(first)
    for target in (first, second):
        link.unlink(missing_ok=True)
        link.symlink_to(target)
        host.json("artifact", "publish", "a/latest")
    assert host.refusal("artifact", "publish", "b/latest")["code"] == "name_taken"
    host.json("artifact", "publish", "env", "--name", "README.md")
    assert texts(host) == {
        "README.md": "plain",
        "b-README.md": "b again",
        "env": "plain",
        "latest": "b again",
    }


def test_the_advice_to_keep_both_keeps_all(host):
    paths = ("d/out.md", "./out.md", "one/out/out.md", "two/out/out.md", "three/out/out.md")
    host.json("artifact", "publish", put(host, paths[0], paths[0]))
    for path in paths[1:]:
        put(host, path, path)
        advice = host.refusal("artifact", "publish", path)["message"]
        host.json("artifact", "publish", path, "--name", advice.split("--name ")[1].split(",")[0])
    assert set(texts(host).values()) == set(paths)


def test_what_two_hosts_publish_under_one_name_while_apart_both_stays(served_relay, laptop, gpu):
    def publish(host, name, text):
        return ask(host, "artifact_publish", path=put(host, name, text))["name"]

    for name in ("doomed.md", "replaced.md"):
        publish(laptop, name, "old")
    becomes(lambda: len(ask(gpu, "artifact_list")), 2)
    served_relay.stop()
    publish(laptop, "doomed.md", "still needed")
    ask(gpu, "artifact_delete", name="doomed.md")
    for text in ("newer", "newest"):
        gpu.json("artifact", "write", "replaced.md", text)
    for host in (laptop, gpu):
        publish(host, "計画.md", host.name)
        publish(host, "same.md", "same")
    served_relay.start()
    for host in (laptop, gpu):
        becomes(lambda host=host: len(ask(host, "artifact_list")), 5)
    aside = publish(laptop, "計画.md", "laptop again")
    assert re.fullmatch(r"計画-\w+\.md", aside) and aside in laptop.run("status").stdout.decode()
    found = {"計画.md": "gpu", aside: "laptop again", "doomed.md": "still needed"}
    assert texts(gpu) == found | {"replaced.md": "newest", "same.md": "same"}


def test_a_row_of_the_first_release_is_read_and_one_with_a_path_for_a_title_is_not():
    row = {"id": "x", "task": "main", "by": THE_PERSON.correspondent, "time": 1, "edit": "0" * 32}
    row |= {"name": "a.md", "size": 1, "sha256": "0" * 64, "type": "text/plain"}
    assert decode(encode(row), Artifact).name == "a.md"
    for title in ("../a.md", "b c.md"):
        with pytest.raises(Malformed):
            decode(encode(row | {"title": title}), Artifact)


def test_overwriting_spares_a_file_whose_name_differs_in_case_on_a_disk_that_ignores_it(
    tmp_path, monkeypatch
):
    for name in ("Plan.md", unicodedata.normalize("NFD", "é.md")):
        (tmp_path / name).touch()
    monkeypatch.setattr(os.path, "lexists", lambda path: True)  # as a Mac's disk answers for these
    files.check_free(str(tmp_path / "é.md"), overwrite=True)
    with pytest.raises(LongwireError, match="another file"):
        files.check_free(str(tmp_path / "plan.md"), overwrite=True)
