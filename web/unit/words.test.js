// A typed command gets the words that bash would give it, or is refused.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { join } from "shlex";
import { wordsOf } from "../src/ui/words";

const inBash = (typed) =>
  execFileSync("bash", ["-c", `printf '%s\\0' ${typed}`], { encoding: "utf8" })
    .split("\0")
    .slice(0, -1);

test("what is accepted has the words that bash gives it", () => {
  for (const typed of [
    "make test\n",
    "make \\\n  test",
    "sh -c 'a | b\nc $HOME'",
    String.raw`echo "a \$b \"c\" \\ \n" d\ e '' a#b a~b \; {} K=v`,
    join(["it's", "計画 *", "a\nb", "~", '"']),
  ]) {
    assert.deepEqual(wordsOf(typed), inBash(typed), typed);
  }
  assert.deepEqual(wordsOf("sh \\\r\n -c 'a\r\nb'\r\n"), ["sh", "-c", "a\nb"]);
});

test("what only a shell can do is refused", () => {
  const signs = ["\n", "\r\n", "&&", "|", ";", ">", "&", "*.py", "~/a", "#", "$A", '"$A"', "`a`", "{a,b}"];
  for (const typed of [...signs.map((sign) => `echo ${sign} b`), "A=1 make"]) {
    assert.throws(() => wordsOf(typed), /No shell runs this/, typed);
  }
  assert.throws(() => wordsOf("echo it's"), /not closed/);
});
