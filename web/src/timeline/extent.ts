// When things happened in the current Task.

import { computed } from "@preact/signals";
import { task } from "../state";
import { everyone, taskMessages } from "../world";
import { restsOf } from "../world/journey";
import { record } from "../world/record";
import { Axis } from "./axis";

const messageTimes = computed(() =>
  taskMessages.value.flatMap((message) => restsOf(message).map((step) => step.time)),
);

const changeTimes = computed(() => {
  const { past } = record.value;
  const isOurs = (id: string | undefined) => everyone.value.get(id ?? "")?.task === task.value;
  const births = [...everyone.value.values()].filter(({ id }) => isOurs(id)).map((agent) => agent.created_at);
  const tracks = [
    ...[...past.agents].flatMap(([id, track]) => (isOurs(id) ? track : [])),
    ...[...past.jobs.values()].filter((track) => track.firstKnown?.task === task.value),
    ...[...past.roles.values()].filter((track) => isOurs(track.firstKnown?.agent)),
    ...past.hosts.values(),
  ];
  // What hosts did before the Task had an agent is no part of its story.
  const start = Math.min(...births);
  const times = births;
  for (const { entries } of tracks) for (const { time } of entries) if (time >= start) times.push(time);
  return times;
});

export const axis = computed(
  () => new Axis(new Float64Array(messageTimes.value.concat(changeTimes.value)).sort()),
);
