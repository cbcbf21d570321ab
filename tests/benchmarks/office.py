"""How quick the Agent office is with 100 agents on three hosts and 10,000 messages between them.

Run it with `python -m tests.benchmarks.office`, after `npm run build` in web/. The daemons, the relay and
Chromium are real. Chromium is headless and paints without a GPU. Every time ends after the frame that shows
the result has been painted.
"""

import argparse
import itertools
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

from tests.office.crowd import Member, ask
from tests.support.hosts import Host
from tests.support.servers import Relay, wait_until

TEAMS = ("parser", "search", "billing", "mobile", "infra", "docs", "evals", "design", "data", "release")
DUTIES = ("tests", "review", "fix", "bench", "lint", "spec", "port", "fuzz", "notes")
SCREENS = {"desktop": {"width": 1440, "height": 900}, "phone": {"width": 390, "height": 844}}
IDLE_SECONDS = 10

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
    members = []
    for number in range(count):
        team, place = divmod(number, 10)
        name = TEAMS[team % 10] + (f"-{DUTIES[place - 1]}" if place else "") + str(team // 10 or "")
        parent = members[team * 10 + (1 if place > 7 else 0)] if place else None
        members.append(Member(hosts[(team + (place == 2)) % len(hosts)], name, "main", parent=parent))
    for host in hosts:
        wait_until(lambda: len(ask(host, "list")) == count, f"{host.name} to know everyone")  # noqa: B023
    return members


def converse(hosts, members, count):
    """Most messages are between a parent and its child, and the rest among the leads."""
    chance = random.Random(1)
    leads = [member for member in members if not member.parent]
    pairs = [(member, member.parent) for member in members if member.parent] * 4
    pairs += itertools.combinations(leads, 2)
    letters = [chance.sample(chance.choice(pairs), 2) for _ in range(count)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda letter: letter[0].send(letter[1], "How is it going? " * 8), letters))
    while any(ask(host, "messages", status=s, last=1) for host in hosts for s in ("queued", "collected")):
        time.sleep(1)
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


def report(name, times):
    middle, high = statistics.median(times), sorted(times)[int(len(times) * 0.95)]
    print(f"{name:34} {len(times):4} times   median {middle:7.1f} ms   95th percentile {high:7.1f} ms")


def measure(browser, url, members):
    loads = []
    for _ in range(5):
        with opened(browser, url, len(members)) as page:
            loads.append(page.firsts)
    report("first paint of every desk", [desks for desks, _ in loads])
    report("whole history loaded", [history for _, history in loads])
    with opened(browser, url, len(members)) as page:
        print(f"{'idle page':34} {idle_share(browser, page):.2%} of a core over {IDLE_SECONDS} s")
        at_home = [each for each in members if each.parent and each.parent.host is each.host]
        for where, is_here in (("this host", True), ("another host", False)):
            if member := next((each for each in at_home if (each.host.name == "laptop") == is_here), None):
                report(f"new status from {where}", time_statuses(page, member))
                report(f"new message on {where}", time_messages(page, member))
        for view in ("Office", "Graph"):
            choose(page, view)
            report(f"frame while scrubbing the {view.lower()}", page.evaluate(SCRUB, 300))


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
    chromium = shutil.which("chromium") or parser.error("this needs Chromium on PATH")
    with staged(options.agents, options.messages) as (url, members), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        print(f"{platform.system()}, {os.cpu_count()} cores, Chromium {browser.version}")
        print(f"{options.agents} agents, {options.messages} messages")
        if options.screenshots:
            photograph(browser, url, options.agents, options.screenshots)
        measure(browser, url, members)


if __name__ == "__main__":
    main()
