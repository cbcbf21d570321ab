// The rules of the model and of the timeline's scale.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Axis, LONGEST_GAP } from "../src/timeline/axis";
import { legsOf } from "../src/world/journey";
import { stepAt } from "../src/world/messages";
import { Archive, Past } from "../src/world/past";
import { hostStateAt, openJobsAt, rolesAt, summariesAt } from "../src/world/snapshot";

const HOUR = 3_600_000;
const summary = (id, status) => ({ id, status, created_at: 10, roles: [] });
const byId = (...things) => new Map(things.map((thing) => [thing.id, thing]));
const message = (id, steps) => ({
  id,
  steps: Object.entries(steps).map(([status, time]) => ({ status, time })),
});

function pastOf(type, id, ...course) {
  const past = new Past();
  for (const [time, value] of course) past.record({ type, id, time, value });
  return past;
}

test("an agent was as it was first known until its first change, in whatever order changes come", () => {
  const past = pastOf("agent", "a", [50, null], [40, summary("a", "idle")], [30, summary("a", "working")]);
  const statuses = (time) => summariesAt(byId(summary("b", "done")), past, time).map((each) => each.status);
  assert.deepEqual([9, 10, 39, 40, 50, null].map(statuses), [
    [],
    ["done", "working"],
    ["done", "working"],
    ["done", "idle"],
    ["done"],
    ["done"],
  ]);
});

test("a job or a role on record starts then, and an older one has always been", () => {
  const job = (id, status) => ({ id, status });
  const jobs = pastOf("job", "new", [20, job("new", "running")], [30, job("new", "done")]);
  const open = (time) =>
    openJobsAt(byId(job("old", "running"), job("new", "done")), jobs, time).map(({ id }) => id);
  assert.deepEqual([10, 20, 30].map(open), [["old"], ["new", "old"], ["old"]]);

  const roles = pastOf("role", "r", [20, { role: "new", agent: "a" }]);
  const held = (time) => rolesAt(byId({ id: "a", roles: ["new", "old"] }), roles, time).get("a");
  assert.deepEqual([10, 20].map(held), [["old"], ["new", "old"]]);
});

test("a host was online until the first change on record", () => {
  const past = pastOf("host", "gpu", [20, "offline"]);
  const state = (time) => hostStateAt({ name: "gpu", state: "revoked" }, past, time);
  assert.deepEqual([10, 20, null].map(state), ["online", "offline", "revoked"]);
});

test("messages stay in order when they come late or are replaced", () => {
  const archive = new Archive();
  const order = (id, steps) => {
    archive.put(message(id, steps));
    return archive.all.map((each) => each.id + each.steps.length).join();
  };
  assert.equal(order("b", { queued: 20 }), "b1");
  assert.equal(order("a", { queued: 10 }), "a1,b1");
  assert.equal(order("a", { queued: 10, delivered: 30 }), "a2,b1");
  assert.equal(order("b", { pending: 5, queued: 20 }), "b2,a2");
});

test("an envelope stops only where it had to wait", () => {
  const stops = (steps) => legsOf(message("m", steps)).map(({ to, time }) => [to, time]);
  assert.deepEqual(stops({ pending: 0, queued: 5, collected: 9, delivered: 20, replied: 5000 }), [
    ["receiver", 20],
  ]);
  const slow = { pending: 0, queued: 5, collected: HOUR, delivered: 2 * HOUR };
  assert.deepEqual(stops(slow), [
    ["door", 5],
    ["receiver", HOUR],
  ]);
  assert.deepEqual(stops({ pending: 0, not_delivered: HOUR }), []);
  assert.deepEqual(
    [4, 5, null].map((time) => stepAt(message("m", slow), time).status),
    ["pending", "queued", "delivered"],
  );
});

test("the timeline keeps busy time as it was and squeezes quiet hours", () => {
  const axis = new Axis([1000, 1500, 1500, 5 * HOUR]);
  assert.deepEqual(
    axis.times.map((time) => axis.positionOf(time)),
    [0, 500, 500, 500 + LONGEST_GAP],
  );
  for (const time of [1000, 1200, HOUR, 5 * HOUR + 10])
    assert.equal(Math.round(axis.timeAt(axis.positionOf(time))), time);
  assert.deepEqual([axis.before(1500), axis.after(1500), axis.before(1000)], [1000, 5 * HOUR, undefined]);
  assert.deepEqual(axis.histogram(2), [3, 1]);
  assert.deepEqual(
    axis.lulls(HOUR).map((lull) => lull.duration),
    [5 * HOUR - 1500],
  );
  assert.deepEqual(new Axis([]).histogram(2), [0, 0]);
});
