// A plugin of OpenCode's server: it pre-approves our commands, keeps to the model that was asked for, and
// lets an urgent prompt in between two steps. ALLOWED, MODEL, STEPS and THEIR_ENV are put above at launch.

const HANDOVER_MILLISECONDS = 5000

// `opencode_channel.js` names the session for which it holds a prompt, and then null.
const steps = new BroadcastChannel(STEPS)
let held = null
steps.onmessage = ({ data: session }) => {
  held?.release()
  const { promise, resolve } = Promise.withResolvers()
  held = session && { session, released: promise, release: resolve }
}
steps.unref()

async function letPromptIn(session) {
  if (held?.session !== session) return
  steps.postMessage(session)
  await Promise.race([held.released, new Promise((resolve) => setTimeout(resolve, HANDOVER_MILLISECONDS))])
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
  let resumed = MODEL ? undefined : null // null once there is nothing to correct, as when a person picks a model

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
    "chat.message": ({ sessionID }, { message }) => keepChosenModel(sessionID, message),
    "tool.execute.after": ({ sessionID }) => letPromptIn(sessionID),
    // Otherwise an OpenCode that the agent runs would take over its channel.
    "shell.env": async (_, { env }) => void Object.assign(env, THEIR_ENV),
  }
}
