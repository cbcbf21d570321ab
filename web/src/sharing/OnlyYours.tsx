// Says, in a shared Task, that something there doesn't cross between the people in it.

import { task } from "../state";
import { sharingOf } from "./shares";

export function OnlyYours({ what }: { what: string }) {
  if (!sharingOf(task.value)) return null;
  return <p class="faint">{what} are not shared: each person in this Task sees only their own.</p>;
}
