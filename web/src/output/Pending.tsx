// What stands in for something that is being read, or couldn't be.

import { describe } from "../api/operations";
import type { Reading } from "../state";
import { Problem } from "../ui/parts";

export function Failure({ reading }: { reading: Reading<unknown> }) {
  if (!reading.error) return null;
  return (
    <div class="reading-failure">
      <Problem text={describe(reading.error)} />
      <button type="button" class="button" onClick={reading.refresh}>
        Try again
      </button>
    </div>
  );
}

export function Pending({ reading }: { reading: Reading<unknown> }) {
  if (reading.error) return <Failure reading={reading} />;
  return (
    <p class="reading-wait faint" role="status">
      Loading…
    </p>
  );
}
