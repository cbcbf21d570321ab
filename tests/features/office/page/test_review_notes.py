"""Notes on the lines of a diff, from the page to an agent."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.features.office.page.team import HOSTILE
from tests.features.office.page.test_output import output_of
from tests.support.projects import new_repository
from tests.support.team import Child


def test_notes_go_on_a_jobs_changes_by_mouse_and_keys_and_are_handed_to_an_agent(team, office, tmp_path):
    new_repository(tmp_path, code="one\ntwo\nthree\n")
    child = Child(team.laptop, "child")
    fixer = team.start("fixer")
    job = ("delegate", "Count", "--kind", "generic", "--name", "child", "--worktree", "--", *child.command)
    child.opened(fixer.json(*job, cwd=tmp_path))
    code = Path(team.laptop.agent("child")["cwd"], "code")
    code.write_text("one\n<b>TWO</b>\nthree\nfour\n")

    output, page = output_of(office), office.page
    field, notes = output.get_by_role("textbox"), output.get_by_role("article")
    office.button("Review a job's changes").click()
    page.get_by_role("menuitem", name="child").click()
    office.button("Note on added line 2").drag_to(office.button("Note on added line 4"))
    page.keyboard.type("Why shout?")
    office.button("Add note").click()
    expect(notes).to_have_text([re.compile(r"lines 2.4.*Why shout\?")])
    expect(field).to_have_count(0)

    office.button("Note on line 1").focus()
    for key in ("Shift+ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("Keep this")
    page.keyboard.press("Control+Enter")
    expect(notes.first).to_contain_text(re.compile("old lines 1.2.*Keep this"))
    expect(office.button("Note on removed line 2")).to_be_focused()
    team.gpu.json("review", "add", "code:4", HOSTILE, "--artifact", "child.diff", "--task", team.task)
    expect(notes.last).to_contain_text(HOSTILE)
    expect(output.locator("img, code b")).to_have_count(0)

    office.button("Select 3 unsent").click()
    notes.last.get_by_role("checkbox").uncheck()
    output.get_by_label("Agent", exact=True).select_option(label="fixer on laptop")
    office.check_accessibility()
    office.check_nothing_overflows()
    office.button("Send 2 notes").click()
    heard = fixer.wait_to_hear("2 review notes")
    assert all(words in heard for words in ("> +<b>TWO</b>", "> +four", "> -two", "| Keep this"))
    expect(output.get_by_text("Delivered to fixer")).to_have_count(2)
    office.button("Resolve", notes.first).click()
    expect(notes.first).to_contain_text("Resolved by You")
    office.button("Reopen").click()
    expect(output).to_contain_text("3 open notes")

    office.button("Note on line 3").click()
    field.fill("typed slowly")
    code.write_text("zero\none\ntwo\nthree\n")
    team.call("review_diff", job=child.job["id"], task=team.task)
    expect(output.get_by_role("alert")).to_contain_text("The diff has changed")
    expect(output.get_by_text("Its diff has changed", exact=True)).to_have_count(3)
    page.reload()
    expect(field).to_have_value("typed slowly")
    office.button("Note on line 4").click()
    office.button("Add note").click()
    expect(notes.last).to_contain_text("typed slowly")
    assert team.call("review_list", task=team.task)[-1]["lines"] == [" three"]
    child.finish("All counted")
    fixer.wait_to_hear("All counted")  # or its notice could fail, and need the person in a later test
