// The rules of the board's layout.

import assert from "node:assert/strict";
import { test } from "node:test";
import { freeCorner, layOut, usualSize } from "../src/board/layout";
import { chance } from "../src/canvas/chance";
import { contains, overlaps, range } from "../src/canvas/geometry";

const item = (id, type, more) => ({
  id,
  type,
  x: null,
  y: null,
  width: null,
  height: null,
  group: null,
  ...more,
});
const line = (source, target) => ({ source: { id: source }, target: { id: target } });

test("an item of a type that a later release has added gets a place", () => {
  const boxes = layOut([item("new", "whiteboard"), item("old", "note")], [line("old", "new")]);
  assert.ok(!overlaps(boxes.get("new"), boxes.get("old")));
});

test("nothing that is laid out covers anything, whatever the lines, and a group holds its members", () => {
  for (const seed of range(40)) {
    const roll = (name, sides) => Math.floor(chance(`${seed} ${name}`) * sides);
    const items = [
      item("0", "group", { x: -300, y: 40 }),
      item("1", "group"),
      ...range(20).map((at) =>
        item(`${at + 2}`, ["note", "agent"][roll(`type ${at}`, 2)], {
          group: ["0", "1"][roll(`in ${at}`, 6)],
        }),
      ),
    ];
    const lines = range(seed).map((at) => line(`${roll(`from ${at}`, 22)}`, `${roll(`to ${at}`, 22)}`));
    const boxes = layOut(items, lines);
    const fresh = {
      ...freeCorner([...boxes.values()], usualSize("note"), { x: 0, y: 100 }),
      ...usualSize("note"),
    };
    assert.deepEqual([boxes.get("0").x, boxes.get("0").y], [-300, 40]);
    for (const one of items) {
      const box = boxes.get(one.id);
      assert.ok(Number.isInteger(box.x + box.y) && !overlaps(box, fresh));
      if (one.group) assert.ok(contains(boxes.get(one.group), box));
      for (const other of items.filter((each) => each !== one && each.group === one.group))
        assert.ok(!overlaps(box, boxes.get(other.id)), `seed ${seed}: ${one.id} covers ${other.id}`);
    }
  }
});

test("lines run from left to right, and one that skips an item doesn't pass behind it", () => {
  const items = ["c", "a", "b"].map((id) => item(id, "agent"));
  const boxes = layOut(items, [line("a", "b"), line("b", "c"), line("a", "c")]);
  const [a, b, c] = ["a", "b", "c"].map((id) => boxes.get(id));
  assert.ok(a.x + a.width < b.x && b.x + b.width < c.x);
  assert.ok(b.y + b.height < (a.y + c.y + a.height) / 2);
});

test("what has no place goes beside what it has a line with", () => {
  const placed = [item("a", "agent", { x: 0, y: 0 }), item("far", "note", { x: 0, y: 900 })];
  const boxes = layOut([...placed, item("b", "agent"), item("c", "note")], [line("a", "b"), line("c", "a")]);
  const [b, c] = [boxes.get("b"), boxes.get("c")];
  assert.deepEqual([b.x, b.y, c.x, c.y], [310, 0, -350, -50]);
});
