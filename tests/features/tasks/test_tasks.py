"""Making, listing and showing Tasks."""

from tests.support.team import Child


def test_a_task_shows_only_its_own_agents_jobs_and_roles(host):
    host.json("task", "create", "docs")
    lead = host.start("lead")
    writer = Child(host, "writer").delegate_from(lead, "--task", "docs")
    writer.json("role", "claim", "editor")
    lead.json("role", "claim", "planner")
    docs, main = writer.json("task", "show"), host.json("task", "show")
    assert [(agent["name"], agent["roles"]) for agent in docs["agents"]] == [("writer", ["editor"])]
    assert ([job["id"] for job in docs["jobs"]], main["jobs"]) == ([writer.job["id"]], [])
    assert [[role["role"] for role in task["roles"]] for task in (docs, main)] == [["editor"], ["planner"]]
    shown = host.run("task", "show", "docs").stdout.decode()
    assert ("role editor" in shown, "brief of writer" in shown, "planner" in shown) == (True, True, False)


def test_a_name_that_is_taken_or_unknown_is_refused(host):
    assert host.refusal("task", "create", "main")["code"] == "name_taken"
    assert host.refusal("task", "show", "docs")["code"] == "unknown_task"
