// A mod that tells the daemon what Claude Code's own permission check says of a file.

const REST_MILLISECONDS = 1000

let restsUntil = 0

export const register = (on) => {
  on("session.start", ($, e, next) => {
    void answer($)
    return next(e)
  })
  // With no terminal, Claude Code holds its next turn for whichever call of a mod is open as a turn ends.
  on("turn.complete", ($, e, next) => {
    if (!e.agentId) {
      restsUntil = Date.now() + REST_MILLISECONDS
      void post($, JSON.stringify({ agent: AGENT, ends_wait: true })).catch(() => {})
    }
    return next(e)
  })
}

async function post($, body) {
  return (await $.http.fetch("http://longwire/", { method: "POST", socketPath: CHECK_SOCKET, body })).text
}

function answer($) {
  return keepChecking({
    post: async (body) => {
      while (Date.now() < restsUntil) await $.clock.sleep(REST_MILLISECONDS / 4)
      return post($, body)
    },
    sleep: (milliseconds) => $.clock.sleep(milliseconds),
    decide: async (file_path, access) => {
      const call =
        access === "read" ? { tool: "Read", input: { file_path } } : { tool: "Write", input: { file_path, content: "" } }
      return (await $.tool.check(call)).decision
    },
  })
}
