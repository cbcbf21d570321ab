// The rules of the office's plan and of the graph's layout.

import assert from "node:assert/strict";
import { test } from "node:test";
import { chance } from "../src/canvas/chance";
import { range } from "../src/canvas/geometry";
import { arrange } from "../src/graph/layout";
import { NARROWEST, POD, planOf } from "../src/office/plan";
import { seat, teamOf } from "../src/office/seating";

/** Agents that come one a second, in teams, and of which about half leave. */
function crowd(count, seed) {
  const stays = [];
  for (const from of range(count)) {
    const roll = (name) => chance(`${seed} ${from} ${name}`);
    const id = `a${from}`;
    const team = roll("lead") < 0.2 ? id : (stays[Math.floor(roll("team") * from)]?.team ?? id);
    const until = roll("leaves") < 0.5 ? from + 1 + Math.floor(roll("when") * 20) : null;
    stays.push({ id, team, from, until, host: `h${Math.floor(roll("host") * 3)}` });
  }
  return stays;
}

const seatsOf = (stays) =>
  seat(stays).flatMap((cabin, c) =>
    [cabin.lead ?? [], ...cabin.pods].flatMap((desk, d) => desk.map(({ id }) => `${id} ${c} ${d}`)),
  );

test("a newcomer moves nobody to another seat", () => {
  const stays = crowd(60, "seats");
  for (const count of range(stays.length)) {
    const after = new Set(seatsOf(stays.slice(0, count + 1)));
    assert.deepEqual(
      seatsOf(stays.slice(0, count)).filter((each) => !after.has(each)),
      [],
    );
  }
});

test("everyone has a desk to themselves, inside their own host's floor, in every shape", () => {
  for (const [count, layout, pods, abreast] of [
    [3, "building", 0, 1],
    [100, "building", 0, 1],
    [100, "building", 15, 1],
    [3, "campus", 2, 3],
    [100, "campus", 3, 1],
    [100, "campus", 6, 2],
  ]) {
    const stays = crowd(count, layout + pods);
    const tenancy = range(3).map((n) => [`h${n}`, seat(stays.filter((stay) => stay.host === `h${n}`))]);
    const plan = planOf(layout, tenancy, { span: NARROWEST + pods * POD, abreast });
    const seated = plan.floors.flatMap((floor) =>
      floor.rooms.flatMap((room) =>
        room.desks.flatMap((desk) => {
          assert.ok(room.x + desk.x + POD / 2 < floor.width && floor.x + floor.width < plan.width);
          assert.ok(room.y + desk.y < floor.height && floor.y + floor.height < plan.height);
          assert.ok(desk.seat.every((stay) => stay.host === floor.host));
          return desk.seat.map((stay) => ({
            ...stay,
            x: floor.x + room.x + desk.x,
            y: floor.y + room.y + desk.y,
          }));
        }),
      ),
    );
    assert.equal(seated.length, count);
    for (const a of seated) {
      for (const b of seated.filter((each) => each.from > a.from && each.from < (a.until ?? Infinity))) {
        assert.ok(Math.hypot(a.x - b.x, a.y - b.y) >= POD, `${a.id} and ${b.id} overlap`);
      }
    }
  }
});

test("a team is named after its oldest known ancestor, even if parents run in a circle", () => {
  const parents = new Map(Object.entries({ a: "gone", b: "a", c: "b", x: "y", y: "x" }));
  assert.deepEqual(
    ["a", "c", "x"].map((id) => teamOf(id, parents)),
    ["a", "a", "y"],
  );
});

test("a new node is fitted into the graph without moving the others", () => {
  const ties = ["b", "c", "d"].map((target) => ({ source: "a", target, isLineage: true }));
  const before = arrange(["a", "b", "c"], ties.slice(0, 2), 1.4, new Map());
  const after = arrange(["a", "b", "c", "d"], ties, 1.4, before);
  for (const [id, { x, y }] of before) {
    assert.deepEqual(after.get(id), { x, y });
    assert.ok(Math.hypot(after.get("d").x - x, after.get("d").y - y) > 100);
  }
});
