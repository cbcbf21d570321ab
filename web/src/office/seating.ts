// Who sits in which cabin. Seats are given in order of arrival and kept until their agent leaves, so
// nobody's coming or going moves anyone else to another seat.

export interface Stay {
  id: string;
  host: string;
  /** The top-level agent that it descends from, or itself. */
  team: string;
  /** The same for a whole team, so that its cabins on all floors have one colour. */
  paint: number;
  from: number;
  /** Null while it is here. */
  until: number | null;
}

/** The agents that have had one desk, one after the other. */
export type Seat = Stay[];

export interface Cabin {
  /** Null in a guest cabin, whose team is led from another host or has lost its lead. */
  lead: Seat | null;
  pods: Seat[];
}

const isFreeAt = (seat: Seat, time: number) =>
  seat.every((stay) => stay.until !== null && stay.until <= time);

/** The cabins of one host. `stays` are in order of arrival. */
export function seat(stays: readonly Stay[]): Cabin[] {
  const cabins: Cabin[] = [];
  const tenants = new Map<Cabin, string>();
  for (const stay of stays) {
    const isLead = stay.id === stay.team;
    const isVacant = ({ lead, pods }: Cabin) =>
      (lead !== null) === isLead && [lead ?? [], ...pods].every((desk) => isFreeAt(desk, stay.from));
    const own = isLead ? undefined : cabins.find((each) => tenants.get(each) === stay.team);
    const cabin = own ?? cabins.find(isVacant) ?? { lead: isLead ? [] : null, pods: [] };
    if (!tenants.has(cabin)) cabins.push(cabin);
    tenants.set(cabin, stay.team);

    const desk = isLead ? cabin.lead : cabin.pods.find((pod) => isFreeAt(pod, stay.from));
    if (desk) desk.push(stay);
    else cabin.pods.push([stay]);
  }
  return cabins;
}

/** The oldest ancestor of `id` among `parents`, which has each agent's parent. */
export function teamOf(id: string, parents: ReadonlyMap<string, string | null>): string {
  const line = [id];
  for (
    let next = parents.get(id);
    next && parents.has(next) && !line.includes(next);
    next = parents.get(next)
  ) {
    line.push(next);
  }
  return line.at(-1) as string;
}
