// Reading the browsers and devices of the Task on show.

import { run } from "../api/operations";
import { useReading } from "../state";

export const useDevices = () =>
  useReading(async (task) => (await run("device_list", { task })).result, ["item", "device", "tie", "gap"]);
