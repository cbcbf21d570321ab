"""How quick the Agent office is with 100 agents on three hosts and 10,000 messages between them.

Run it with `scripts/benchmark office`. The daemons, the agents, the relay and Chromium are real. Chromium is
headless and paints without a GPU. Every time ends after the frame that shows the result has been painted.
"""

import argparse
import itertools
import math
import os
import platform
import random
import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.features.office.page.crowd import Member, ask
from tests.support.hosts import Host
from tests.support.servers import Relay, wait_until

TEAMS = ("parser", "search", "billing", "mobile", "infra", "docs", "evals", "design", "data", "release")
DUTIES = ("tests", "review", "fix", "bench", "lint", "spec", "port", "fuzz", "notes")
SCREENS = {"desktop": {"width": 1440, "height": 900}, "phone": {"width": 390, "height": 844}}
IDLE_SECONDS = 10
ROUND = 100  # messages
UNDER_WAY = ("pending", "queued", "collected")
# The first has no window of its own to draw in software, which is no part of the page's cost.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")

# `shown(selector, count)` gives the time at which that many elements had been painted.
WATCH = """
window.shown = (selector, count = 1) => new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (document.querySelectorAll(selector).length < count) return;
    observer.disconnect();
    requestAnimationFrame(() => scheduler.postTask(() => resolve(Date.now()), {priority: "user-blocking"}));
  });
  observer.observe(document, {subtree: true, childList: true, attributes: true});
});
"""
# Drags the slider across the whole history, a step on each frame.
SCRUB = """async (steps) => {
  const slider = document.querySelector("input[type=range]");
  const times = [];
  for (let step = 0; step <= steps; step++) {
    slider.value = slider.max * step / (steps + 1);
    slider.dispatchEvent(new Event("input", {bubbles: true}));
    await new Promise(requestAnimationFrame);
    times.push(performance.now());
  }
  return times.slice(1).map((time, index) => time - times[index]);
}"""


@contextmanager
def staged(agents, messages):
    """The link to the first host's office, and the agents."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        relay = stack.enter_context(Relay(folder / "relay"))
        hosts = [Host(folder, name) for name in ("laptop", "build", "gpu")]
        for host in hosts:
            host.write_settings(f"[runaway]\nmax_steps = {messages + 1000}\n")
            stack.callback(host.close)
            host.enroll(relay.invite() if host is hosts[0] else hosts[0].invite())
        url = hosts[0].json("office", "--no-open")["url"]
        members = hire(hosts, agents)
        converse(hosts, members, messages)
        yield url, members


def hire(hosts, count):
    """Teams of ten. In each, the last two are grandchildren, and one child works on another host."""

    def form(team):
        members = []
        for place in range(min(10, count - team * 10)):
            name = TEAMS[team % 10] + (f"-{DUTIES[place - 1]}" if place else "") + str(team // 10 or "")
            parent = members[1 if place > 7 else 0] if place else None
            members.append(Member(hosts[(team + (place == 2)) % len(hosts)], name, "main", parent=parent))
        return members

    with ThreadPoolExecutor(10) as pool:
        members = [member for team in pool.map(form, range(math.ceil(count / 10))) for member in team]
    for host in hosts:
        wait_until(lambda: len(ask(host, "list")) == count, f"{host.name} to know everyone")  # noqa: B023
    return members


def converse(hosts, members, count):
    """Most messages are between a parent and its child, and the rest among the leads.

    They go in rounds. Receivers are at work and take theirs with `inbox`, which is far quicker than having
    each typed, and those with none to take are idle. So statuses change throughout the history.
    """
    chance = random.Random(1)
    leads = [member for member in members if not member.parent]
    pairs = [(member, member.parent) for member in members if member.parent] * 4
    pairs += itertools.combinations(leads, 2)
    busy = set()
    with ThreadPoolExecutor(6) as pool:

        def each(action, items):
            list(pool.map(action, items))

        for sent in range(0, count, ROUND):
            letters = [chance.sample(chance.choice(pairs), 2) for _ in range(min(ROUND, count - sent))]
            receivers = {receiver for _, receiver in letters}
            each(lambda member: member.report("idle"), busy - receivers)
            each(lambda member: member.report("working"), receivers - busy)
            busy = receivers
            each(lambda letter: letter[0].send(letter[1], "How is it going? " * 8), letters)
            each(lambda member: member.ask("inbox"), busy)
        while any(ask(host, "messages", status=s, last=1) for host in hosts for s in UNDER_WAY):
            each(lambda member: member.ask("inbox"), busy)
    for member in members:
        member.report(chance.choices(("working", "idle", "blocked"), (12, 6, 1))[0])


@contextmanager
def opened(browser, url, agents, screen="desktop", **options):
    """A page with an empty cache. It knows the milliseconds until its office and its history were shown."""
    with browser.new_context(viewport=SCREENS[screen], **options) as context:
        page = context.new_page()
        page.add_init_script(
            f"{WATCH} window.firsts = [shown('.desk', {agents}), shown('.timeline[aria-busy=false]')];"
        )
        page.goto(url)
        page.firsts = page.evaluate(
            "Promise.all(firsts).then((all) => all.map((t) => t - performance.timeOrigin))"
        )
        yield page


def choose(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def time_event(page, selector, cause):
    page.wait_for_selector(".flight", state="detached")
    page.evaluate("(selector) => { window.next = shown(selector) }", selector)
    started = time.time()
    cause()
    return page.evaluate("next") - started * 1000


def time_statuses(page, member):
    times = []
    member.report("blocked")
    page.wait_for_selector(f'[data-agent="{member.id}"][data-look=blocked]')
    for status in ("working", "blocked") * 10:
        time.sleep(0.5)  # each is news on its own, and not part of a burst
        selector = f'[data-agent="{member.id}"][data-look={status}]'
        times.append(time_event(page, selector, lambda: member.report(status)))  # noqa: B023
    member.report("working")
    return times


def time_messages(page, member):
    time.sleep(2)  # for the notices that it was blocked, which have envelopes too
    return [time_event(page, ".flight", lambda: member.parent.send(member)) for _ in range(10)]


def idle_share(browser, page):
    """Of one core, for all of the browser's processes."""
    session = browser.new_browser_cdp_session()

    def used():
        return {
            each["id"]: each["cpuTime"] for each in session.send("SystemInfo.getProcessInfo")["processInfo"]
        }

    page.wait_for_timeout(3000)
    before = used()
    page.wait_for_timeout(IDLE_SECONDS * 1000)
    return sum(seconds - before.get(id, 0) for id, seconds in used().items()) / IDLE_SECONDS


def row(*cells):
    print("| {:36} | {:>5} | {:>9} | {:>15} |".format(*cells), flush=True)


def report(name, times):
    middle, high = statistics.median(times), sorted(times)[int(len(times) * 0.95)]
    row(name, len(times), f"{middle:.1f} ms", f"{high:.1f} ms")


def measure(browser, url, members):
    print()
    row("What", "Times", "Median", "95th percentile")
    row("-" * 36, "----:", "-" * 8 + ":", "-" * 14 + ":")
    loads = []
    for _ in range(5):
        with opened(browser, url, len(members)) as page:
            loads.append(page.firsts)
    report("first paint of every desk", [desks for desks, _ in loads])
    report("whole history loaded", [history for _, history in loads])
    with opened(browser, url, len(members)) as page:
        idle = idle_share(browser, page)
        at_home = [each for each in members if each.parent and each.parent.host is each.host]
        for where, is_here in (("this host", True), ("another host", False)):
            if member := next((each for each in at_home if (each.host.name == "laptop") == is_here), None):
                report(f"new status from {where}", time_statuses(page, member))
                report(f"new message on {where}", time_messages(page, member))
        for view in ("Office", "Graph"):
            choose(page, view)
            report(f"frame while scrubbing the {view.lower()}", page.evaluate(SCRUB, 300))
    print(f"\nAn idle page uses {idle:.2%} of a core, over {IDLE_SECONDS} s.")


def photograph(browser, url, agents, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for screen, theme in itertools.product(SCREENS, ("light", "dark")):
        with opened(browser, url, agents, screen, color_scheme=theme, device_scale_factor=2) as page:
            for picture in ("Building", "Campus", "Graph"):
                choose(page, picture)
                page.screenshot(
                    path=folder / f"{picture.lower()}-{screen}-{theme}.png", animations="disabled"
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=100, help="at least 2")
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument(
        "--screenshots", type=Path, metavar="FOLDER", help="also write pictures of every view"
    )
    options = parser.parse_args()
    if options.agents < 2:
        parser.error("--agents must be at least 2, so that there is someone to write to")
    chromium = next(filter(None, map(shutil.which, BROWSERS)), None) or parser.error(
        "this needs Chromium on PATH"
    )
    started = time.monotonic()
    with staged(options.agents, options.messages) as (url, members), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        print(f"{platform.system()}, {os.cpu_count()} cores, {Path(chromium).name} {browser.version}")
        staging = time.monotonic() - started
        print(f"{options.agents} agents and {options.messages} messages, staged in {staging:.0f} s")
        if options.screenshots:
            photograph(browser, url, options.agents, options.screenshots)
        measure(browser, url, members)


if __name__ == "__main__":
    main()
