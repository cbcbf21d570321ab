// Browsers and devices, as the daemon's operations give and take them.

import { run } from "../api/operations";
import type { End } from "../board/api";
import { useReading } from "../state";

export interface Device extends End {
  /** Null if no host of the account has it any more. */
  host: string | null;
  /** Who has a line to it. */
  agents: { id: string }[];
}

declare module "../api/operations" {
  interface Operations {
    device_list: [{ task: string }, Device[]];
    device_add: [{ task: string; name: string; host: string; command: string[] }, Device];
    device_remove: [{ task: string; name: string }, Device];
  }
}

export const useDevices = () =>
  useReading(async (task) => (await run("device_list", { task })).result, ["item", "device", "tie", "gap"]);
