// Reports OpenCode's events to `longwire hook`, and pre-approves our commands.
// LONGWIRE, ALLOWED and MODEL are defined above this line at launch.
import { execFile } from "node:child_process"

const HOOK_MILLISECONDS = 30000

function runHook(payload) {
  return new Promise((resolve) => {
    const options = { timeout: HOOK_MILLISECONDS, maxBuffer: Infinity }
    const hook = execFile(LONGWIRE, ["hook"], options, (error, output) => resolve(error ? "" : output))
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify(payload))
  })
}

// OpenCode's own merge would replace `"bash": "ask"` with our table, and so allow every command.
function withAllowed(permission) {
  const asTable = (rule) => (typeof rule === "string" ? { "*": rule } : { ...rule })
  const rules = asTable(permission)
  for (const [tool, patterns] of Object.entries(ALLOWED)) {
    rules[tool] = { ...asTable(rules[tool]), ...Object.fromEntries(patterns.map((each) => [each, "allow"])) }
  }
  return rules
}

export const Longwire = async ({ client }) => {
  const subagents = new Set()
  const handedOver = new Set()
  let previous = Promise.resolve()
  let resumed = MODEL ? undefined : null // null once there is nothing to correct, as when a person picks a model

  // One at a time, so that the daemon sees them in order.
  function report(name, session, fields) {
    if (subagents.has(session)) return ""
    previous = previous.then(() => runHook({ hook_event_name: name, session_id: session, ...fields }))
    return previous
  }

  async function lastPrompt(session) {
    const history = await client.session.messages({ path: { id: session } })
    return history.data.findLast((message) => message.info.role === "user")?.info
  }

  // On a resume it goes back to the conversation's last model, whatever --model says.
  async function keepChosenModel(session, message) {
    if (resumed === undefined) resumed = { session, model: (await lastPrompt(session))?.model }
    if (resumed?.session !== session) return
    const [providerID, ...name] = MODEL.split("/")
    const { model } = resumed
    if (model?.providerID !== message.model.providerID || model.modelID !== message.model.modelID) resumed = null
    else if (`${model.providerID}/${model.modelID}` !== MODEL) message.model = { providerID, modelID: name.join("/") }
  }

  return {
    config: async (config) => {
      config.permission = withAllowed(config.permission)
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) subagents.add(properties.info.id)
      else if (type === "session.created") await report("SessionStart", properties.info.id)
      else if (type === "permission.asked") await report("PermissionRequest", properties.sessionID)
      else if (type === "session.idle") await report("Stop", properties.sessionID)
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      if (handedOver.delete(prompt)) return
      await keepChosenModel(sessionID, message)
      await report("UserPromptSubmit", sessionID, { prompt })
    },
    "tool.execute.after": async ({ sessionID }, result) => {
      const answer = (await report("PostToolUse", sessionID)).trim()
      if (!answer) return
      const text = JSON.parse(answer).hookSpecificOutput.additionalContext
      // A message of its own, which the running turn reads next. In the result it would pass for tool output.
      const { agent, model } = await lastPrompt(sessionID)
      const body = { noReply: true, agent, model, variant: model.variant, parts: [{ type: "text", text }] }
      handedOver.add(text)
      await client.session.prompt({ path: { id: sessionID }, body })
    },
  }
}
