// Running an operation from a control, and keeping an answer fresh.

import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { describe } from "../api/operations";

/** Runs one thing at a time, and keeps what went wrong with the last. */
export function useAction() {
  const busy = useSignal(false);
  const problem = useSignal<string | null>(null);

  async function perform(action: () => Promise<unknown>): Promise<void> {
    if (busy.value) return;
    busy.value = true;
    problem.value = null;
    try {
      await action();
    } catch (error) {
      problem.value = describe(error);
    } finally {
      busy.value = false;
    }
  }

  return { busy: busy.value, problem: problem.value, perform };
}

/**
 * Asks at once, whenever `inputs` change, and then every `everyMs` while the page is in view.
 * A failure keeps the last value beside it.
 */
export function usePolled<T>(ask: () => Promise<T>, everyMs: number | null, inputs: unknown[]) {
  const state = useSignal<{ value?: T; error?: unknown }>({});

  useEffect(() => {
    let isOver = false;
    let timer: number | undefined;
    async function poll(isFirst: boolean) {
      if (isFirst || !document.hidden) {
        const next = await ask().then(
          (value) => ({ value }),
          (error) => ({ value: state.peek().value, error }),
        );
        if (isOver) return;
        state.value = next;
      }
      if (everyMs !== null) timer = setTimeout(() => poll(false), everyMs);
    }
    void poll(true);
    return () => {
      isOver = true;
      clearTimeout(timer);
    };
  }, [everyMs, ...inputs]);

  return state.value;
}
