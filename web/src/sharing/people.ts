// Every host calls its own person `person`, which the page words as "You".

import type { HistoryFrame, Party } from "../api/generated";

/** Another person's host is named HOST.USER, and no name of this account's has a dot. */
export const userOf = (host: string): string | undefined => host.split(".")[1];

export const isAnotherPersons = (party: Party): boolean => userOf(party.host) !== undefined;

function named(party: Party): Party {
  const user = party.id === "person" && userOf(party.host);
  return user ? { ...party, id: `person.${user}`, name: user, kind: "other_user" } : party;
}

/** Gives the other people of a shared Task their own names and ids. */
export function namingOthers(frame: HistoryFrame): HistoryFrame {
  const messages = frame.messages.map((message) =>
    isAnotherPersons(message.from)
      ? { ...message, from: named(message.from), to: named(message.to) }
      : message,
  );
  return { ...frame, messages };
}
