// Agents as a tree of who started whom.

import type { Member } from "../world";

export interface Branch {
  agent: Member;
  children: Branch[];
}

/** The agents that are `wanted`, and their ancestors. One whose parent is not here stands at the top. */
export function familyTree(agents: readonly Member[], wanted: (agent: Member) => boolean): Branch[] {
  const branches = new Map(agents.map((agent): [string, Branch] => [agent.id, { agent, children: [] }]));
  const roots: Branch[] = [];
  for (const branch of branches.values()) {
    (branches.get(branch.agent.parent ?? "")?.children ?? roots).push(branch);
  }
  const prune = (level: Branch[]): Branch[] =>
    level
      .map(({ agent, children }) => ({ agent, children: prune(children) }))
      .filter(({ agent, children }) => children.length > 0 || wanted(agent));
  return prune(roots);
}

export const descendants = (branch: Branch): Member[] =>
  branch.children.flatMap((child) => [child.agent, ...descendants(child)]);
