// What a watch on a pull request can wait for, in words.

import type { Until } from "../api/generated";

export const UNTIL: Record<Until, string> = {
  any: "its checks finish or a review arrives",
  checks: "its checks finish",
  review: "a review arrives",
};
