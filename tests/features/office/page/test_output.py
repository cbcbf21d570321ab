"""The Output view, and the files attached to messages."""

import random
import re
import struct
import zlib
from pathlib import Path

from playwright.sync_api import expect

from tests.features.office.page.page import PHONE

REPORT = """# Results

**All** pass &amp; `<b>` stays. <img src=x onerror=alert(1)> <script>alert(1)</script>

[docs](https://docs.invalid/a) [script](javascript:alert(1)) [inward](/api/agents) ![chart](/api/ping)

| suite | seconds |
|---|--:|
| parser | 12 |
"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"><script>alert(1)</script></svg>'


def png(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0)
    pixels = zlib.compress(bytes((1 + (width + 7) // 8) * height))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def file(name, content):
    return {"name": name, "mimeType": "text/html", "buffer": content}


def output_of(office):
    office.button("Output", office.page.get_by_role("navigation", name="View")).click()
    return office.page.get_by_role("region", name="Output", exact=True)


def open_artifact(office, name):
    office.page.get_by_role("list", name="Artifacts").get_by_role("button", name=name).click()
    return office.page.get_by_role("region", name=name)


def test_artifacts_are_previewed_safely_published_downloaded_and_deleted(team, office, visit):
    output, page = output_of(office), office.page
    expect(output).to_contain_text("has no output yet")

    office.button("Publish").click()
    office.button("Text").click()
    office.dialog.get_by_label("Text").fill(REPORT + "\n" + "*a " * 3000 + "b*" * 3000)
    office.dialog.get_by_label("Name").fill("../report.md")
    office.button("Publish", office.dialog).click()
    expect(office.dialog).to_contain_text("can't name an artifact")
    office.dialog.get_by_label("Name").fill("report.md")
    office.button("Publish", office.dialog).click()
    report = page.get_by_role("region", name="report.md")
    expect(report.get_by_role("heading", name="Results")).to_be_visible()
    expect(report).to_contain_text("All pass & <b> stays. <img src=x onerror=alert(1)> <script>")
    expect(report.get_by_role("cell")).to_have_text(["parser", "12"])
    expect(report.get_by_role("link")).to_have_attribute("href", "https://docs.invalid/a")
    expect(report.locator("img, script, b")).to_have_count(0)

    office.button("Publish").click()
    log = b"a line of the log\n" * 15_000 + b"the end"
    files = {"my shot.png": png(64, 48), "bomb.png": png(8000, 8000), "a.png": SVG.encode(), "run.log": log}
    office.dialog.get_by_label("Files").set_input_files([file(*each) for each in files.items()])
    office.button("Publish", office.dialog).click()
    shown = page.get_by_role("region", name="run.log")
    expect(shown).to_contain_text("a line of the log")
    expect(shown).not_to_contain_text("the end")
    shown.get_by_text("Show more").click()
    expect(shown).to_contain_text("the end")
    expect(open_artifact(office, "a.png")).to_contain_text(SVG)
    expect(open_artifact(office, "bomb.png")).to_contain_text("8,000 × 8,000 pixels")
    expect(open_artifact(office, "my shot.png").get_by_role("img")).to_have_js_property("naturalWidth", 64)
    office.check_accessibility()

    office.button("Publish").click()
    office.dialog.get_by_label("Files").set_input_files([file("計画.md", b"one"), file("計画.md", b"two")])
    office.button("Publish", office.dialog).click()
    expect(office.dialog.get_by_role("alert")).to_contain_text("Two of these files")
    office.dialog.get_by_label("Files").set_input_files([file("計画.md", b"one"), file("run.log", b"anew")])
    expect(office.dialog).to_contain_text("This replaces run.log.")
    office.button("Publish", office.dialog).click()
    expect(shown).to_contain_text("anew")
    open_artifact(office, "計画.md")
    with page.expect_download() as saved:
        office.button("Download 計画.md").click()
    assert (saved.value.suggested_filename, Path(saved.value.path()).read_bytes()) == ("計画.md", b"one")

    # Another host's, which a read-only link can download and nothing more.
    (team.gpu.work / "model.bin").write_bytes(model := random.Random(1).randbytes(9 << 20))
    team.gpu.json("artifact", "publish", "model.bin", "--task", team.task)
    guest = visit(team.link("--read-only"), **PHONE).loaded()
    seen = output_of(guest)
    open_artifact(guest, "model.bin")
    with guest.page.expect_download() as saved:
        guest.button("Download model.bin").click()
    assert (saved.value.suggested_filename, Path(saved.value.path()).read_bytes()) == ("model.bin", model)
    expect(seen.get_by_role("button", name=re.compile("Publish|Delete"), include_hidden=True)).to_have_count(
        0
    )
    guest.check_nothing_overflows()

    [stored] = (each for each in (team.gpu.home / "artifacts").iterdir() if each.stat().st_size == len(model))
    stored.write_bytes(model[::-1])
    open_artifact(office, "model.bin")
    office.button("Download model.bin").click()
    expect(page.get_by_role("log")).to_contain_text("doesn't match its hash")
    office.button("Delete model.bin").click()
    office.button("Delete", office.dialog).click()
    expect(seen.get_by_role("listitem")).to_have_count(6)
    office.until(lambda: not stored.exists(), "its host to free the room")


def test_files_travel_with_messages_and_an_image_shows_in_place_unless_turned_off(team, office):
    helper = team.start("helper", host=team.gpu)
    card = office.card("helper")
    with office.page.expect_file_chooser() as choosing:
        office.button("Attach files", card).click()
    choosing.value.set_files([file("trace.txt", b"the trace"), file("secret.txt", b"not this one")])
    office.button("Remove secret.txt").click()
    office.field("helper").fill("Why?")
    card.get_by_label("Ask for a reply").check()
    office.button("Send", card).click()
    heard = helper.wait_to_hear("Why?")
    [artifact] = team.call("artifact_list", task=team.task)
    assert f"Attached: #{artifact['name']} " in heard
    assert helper.json("artifact", "show", artifact["name"])["text"] == "the trace"
    expect(card).not_to_contain_text("trace")

    # The line that names it is past the part of the body that the page is sent.
    (team.gpu.work / "plot.png").write_bytes(png(32, 32))
    helper.json("reply", re.search(r"longwire reply (\w+)", heard)[1], "See. " * 100, "--attach", "plot.png")
    office.select("helper")
    reply, request = office.messages.first, office.messages.nth(1)
    expect(reply.get_by_role("img")).to_have_js_property("naturalWidth", 32)
    expect(request).to_contain_text(re.compile(r"Why\?trace-\w{8}\.txt9 bytes$"))

    settings = (team.laptop.home / "config.toml").read_text()
    try:
        team.laptop.write_settings(f"{settings}\n[office]\ninline_images = false\n")
        office.page.reload()
        office.select("helper")
        reply.get_by_role("button", name=re.compile("^plot-")).click()
        opened = office.page.get_by_role("region", name=re.compile("^plot-"))
        expect(opened.get_by_role("img")).to_be_visible()
        expect(reply.get_by_role("img")).to_have_count(0)
    finally:
        team.laptop.write_settings(settings)
