// Reading what the hosts' shared tables hold about the Task on show, and keeping it fresh.

import { useComputed, useSignal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { task } from "./place";
import { connections, revisions } from "./present";

export interface Reading<T> {
  /** Undefined until the first answer about this Task and these inputs. A failure keeps the last one. */
  value?: T;
  error?: unknown;
  /** Asks again, and resolves once the answer is in. */
  refresh: () => Promise<void>;
}

/** Asks at once, and again when one of `tables` (always the same ones), the Task or `inputs` change. */
export function useReading<T>(
  ask: (task: string) => Promise<T>,
  tables: readonly string[],
  inputs: readonly unknown[] = [],
): Reading<T> {
  const name = task.value;
  const stamp = useComputed(() => [connections.value, ...tables.map((t) => revisions.value.get(t))].join());
  const answer = useSignal<{ to?: unknown; value?: T; error?: unknown }>({});

  const question = useMemo(() => {
    const own = { isOver: false, refresh: coalesced(read) };
    async function read() {
      const last = answer.peek();
      const next = await ask(name).then(
        (value) => ({ value }),
        (error) => ({ value: last.to === own ? last.value : undefined, error }),
      );
      if (!own.isOver) answer.value = { to: own, ...next };
    }
    return own;
  }, [name, ...inputs]);

  useEffect(
    () => () => {
      question.isOver = true;
    },
    [question],
  );
  useEffect(() => void question.refresh(), [question, stamp.value]);

  const { to, value, error } = answer.value;
  return to === question ? { value, error, refresh: question.refresh } : { refresh: question.refresh };
}

/** One run at a time. All the calls made during a run share the next. */
function coalesced(work: () => Promise<void>): () => Promise<void> {
  let running = Promise.resolve();
  let isWaiting = false;
  return () => {
    if (!isWaiting) {
      isWaiting = true;
      running = running.then(() => {
        isWaiting = false;
        return work();
      });
    }
    return running;
  };
}
