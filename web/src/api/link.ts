// The token in the page's address, which every call to the daemon carries.

const token = new URLSearchParams(location.search).get("token") ?? "";

export const authorization = { Authorization: `Bearer ${encodeURIComponent(token)}` };
export const hasToken = token !== "";

export function openSocket(path: string, query: Record<string, string> = {}): WebSocket {
  const scheme = location.protocol === "https:" ? "wss" : "ws";
  return new WebSocket(`${scheme}://${location.host}${path}?${new URLSearchParams({ token, ...query })}`);
}
