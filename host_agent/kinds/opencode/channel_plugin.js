// OpenCode's channel: a plugin of its terminal interface, which alone knows what the person has chosen.
// SOCKET, STEPS, LIMIT_WORDS and `kind_support/plugins/channel.js` are put above at launch.
import { randomBytes } from "node:crypto"
import { createEffect, createRoot, createSignal, getOwner } from "solid-js"

const OPENS_A_CONVERSATION = /^(-s|--session|-c|--continue|--prompt)(=|$)/
const LOADING_MILLISECONDS = 5000
const LONG_RETRY_MILLISECONDS = 60000
const WAKING_MILLISECONDS = 2000

const TAKEN = { outcome: "taken" }
const NOT_TAKEN = { outcome: "not_taken" }
const refused = (reason) => ({ outcome: "refused", reason })
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds))

let api
let shown = null // the session on screen, which may be a subagent's; null on the home screen
let opening = process.argv.some((word) => OPENS_A_CONVERSATION.test(word))
let isBroken = false // this version is not what the plugin expects, so the daemon is left to type
let held = null // our urgent prompt, until the running step ends
let withdrawn = null
let waiting = null // our prompt, until a turn takes it
const followed = new Set() // every conversation that has been on screen; others belong to other plugins
const turns = new Map() // each session's latest, in the order in which they began or ended
const steps = new BroadcastChannel(STEPS) // to `server_plugin.js`, in the server's thread
const [choices, setChoices] = createSignal(null)
const [trackTurns, turnsChanged] = createSignal(null, { equals: false })

// Conversations

const sessionOf = (id) => api.state.session.get(id)
const rootOf = (id) => (sessionOf(id)?.parentID ? rootOf(sessionOf(id).parentID) : id)
const latestIn = async (sessionID) => (await api.client.session.messages({ sessionID, limit: 1 })).data

function followRoute() {
  const { name, params } = api.route.current
  if (name === "home") shown = null
  else if (name === "session") shown = params.sessionID
  if (!sessionOf(shown)) return
  opening = false
  followed.add(rootOf(shown))
}

// The footer's agent and model. The plugin API leaves them out, so they come from the interface's context.
function findChoices() {
  const context = getOwner()?.context ?? {}
  const provided = Object.getOwnPropertySymbols(context).map((key) => context[key])
  return provided.find((each) => each?.agent?.current && each.model?.variant?.current)
}

// The interface takes its agent and model from a conversation's last prompt, once that has loaded.
async function untilLoaded(sessionID) {
  const hasMessages = () => api.state.session.messages(sessionID).length > 0
  const isEmpty = !hasMessages() && (await latestIn(sessionID))?.length === 0
  const isLoaded = () => Boolean(sessionOf(sessionID)) && (isEmpty || hasMessages())
  const deadline = Date.now() + LOADING_MILLISECONDS
  while (!isLoaded() && Date.now() < deadline) await sleep(20)
  return isLoaded()
}

async function beginConversation() {
  const { data } = await api.client.session.create({})
  if (!data) giveUp()
  else if (!shown) api.route.navigate("session", { sessionID: data.id })
}

// Turns

// A turn has an `ending` before it `isOver` while it waits to retry at a limit.
const isAtLimit = (turn) => turn?.ending && !turn.isOver

function onStatus({ sessionID, status }) {
  const turn = turns.get(sessionID)
  if (status.type === "idle") {
    // After an error it is idle twice, and only the second time has it let go of the turn.
    if (turn?.error && turn.answer && !turn.answer.time.completed && !turn.isHalting) turn.isHalting = true
    else end(turn, sessionID)
  } else if (!turn || turn.isOver) {
    keep({ sessionID })
  } else if (status.type === "retry") {
    turn.ending = limitOf(status) ?? turn.ending
  } else {
    turn.error = null // it has recovered, as from a full context
  }
}

function keep(turn) {
  turns.delete(turn.sessionID)
  turns.set(turn.sessionID, turn)
}

function end(turn, sessionID) {
  if (waiting?.sessionID === sessionID && waiting.isStored) takeBack(waiting, turn).catch(giveUp)
  if (!turn || turn.isOver) return
  keep(Object.assign(turn, { isOver: true, ending: turn.isGivenUp ? turn.ending : endingOf(turn) }))
  // A subagent in the background is about to wake its parent, whose work is therefore not over.
  const parent = turns.get(sessionOf(sessionID)?.parentID)
  if (parent?.isOver && !turn.ending.interrupted) {
    turn.wakes = parent
    sleep(WAKING_MILLISECONDS).then(changingTurns(() => (turn.wakes = null)))
  }
}

function endingOf({ answer, error = null }) {
  error ??= answer?.error
  const parts = answer ? api.state.part(answer.id) : []
  const texts = parts.filter((part) => part.type === "text" && !answer.summary)
  const message = texts.map((part) => part.text).join("\n").trim() || null
  if (error?.name === "MessageAbortedError") return { message, interrupted: true }
  if (error) return { message, failure: failureOf(error) }
  if (!answer?.time.completed) return { message, failure: { text: "The turn broke off without an answer." } }
  // A denial ends the turn at its tool call, and an Esc between two retries leaves no trace.
  const isDenied = parts.some((part) => part.state?.status === "error")
  return { message, interrupted: isDenied || !(answer.finish || parts.length) }
}

function failureOf({ name, data }) {
  const text = data?.message?.replace(/\n +at [^]*/, "") || name
  return { text, status: data?.statusCode, stated: name === "ProviderAuthError" ? "login" : null }
}

// It retries five times by itself, and waits as long as the provider asks, which may be days.
function limitOf({ message, attempt, next, action }) {
  const isLong = next - Date.now() > LONG_RETRY_MILLISECONDS
  if (!(isLong || action || (attempt > 1 && new RegExp(LIMIT_WORDS, "i").test(message)))) return null
  return { failure: { text: message, stated: "limit", resets_at: isLong ? Math.ceil(next) : null } }
}

function onMessage({ info }) {
  if (waiting && info.id === waiting.messageID) waiting.isStored = true
  const turn = turns.get(info.sessionID)
  if (info.role !== "assistant" || !turn || turn.isOver) return
  if (info.time.created < turn.answer?.time.created) return
  const isNew = info.id !== turn.answer?.id
  turn.answer = info
  if (isNew && waiting?.isStored && answers(info, waiting)) waiting.settle(TAKEN)
}

function onPart({ part }) {
  if (waiting && part.messageID === waiting.messageID) steps.postMessage(null)
  const turn = turns.get(part.sessionID)
  // A retry has got through a limit.
  if (part.type === "step-start" && isAtLimit(turn)) keep({ ...turn, ending: null, isCounted: false })
}

function onError({ sessionID, error }) {
  const turn = turns.get(sessionID)
  const isRunning = turn && !turn.isOver
  const isOfAPrompt = /createUserMessage/.test(error?.data?.message)
  if (waiting && waiting.sessionID === sessionID && !waiting.isStored && isOfAPrompt) {
    waiting.settle(refused(failureOf(error).text))
  } else if (isRunning && !isOfAPrompt) {
    turn.error = error
  }
}

// Prompts

// In OpenCode's own form, which sorts by time.
function newMessageID() {
  const time = BigInt.asUintN(48, BigInt(Date.now()) << 12n)
  return `msg_${time.toString(16).padStart(12, "0")}${randomBytes(7).toString("hex")}`
}

const answers = (info, { sessionID, messageID }) => info.sessionID === sessionID && info.parentID >= messageID

async function submit({ id, text, now }) {
  if (!shown) await beginConversation()
  const seen = shown
  if (!seen || !(await untilLoaded(seen))) return NOT_TAKEN
  const sessionID = rootOf(seen)
  const turn = turns.get(sessionID)
  // Behind a limit, a prompt would lie unread until the next retry.
  if (isAtLimit(turn)) {
    turn.isGivenUp = true
    await api.client.session.abort({ sessionID })
  }
  const { working, request, closed } = line.statement
  if (shown !== seen || id === withdrawn || closed || request || (working && !now)) return NOT_TAKEN
  try {
    return !working || (await untilStepEnds(id, sessionID)) ? await prompt(sessionID, text) : NOT_TAKEN
  } finally {
    held = waiting = null
    steps.postMessage(null)
  }
}

// A prompt can't be deleted during a turn, so it stays here for as long as it could not be read anyway.
function untilStepEnds(id, sessionID) {
  steps.postMessage(sessionID)
  return new Promise((release) => (held = { id, sessionID, release }))
}

function withdraw({ submission }) {
  withdrawn = submission
  if (held?.id === submission) held.release(false)
}

async function prompt(sessionID, text) {
  const { agent, model } = choices()
  const variant = model.variant.current()
  const chosen = { agent: agent.current().name, model: { ...model.current() }, variant }
  const address = { sessionID, messageID: newMessageID() }
  const receipt = new Promise((settle) => (waiting = { ...address, settle }))
  const parts = [{ type: "text", text }]
  const { error, response } = await api.client.session.promptAsync({ ...address, ...chosen, parts })
  if (!error) return receipt
  if (!response) throw error
  if (response.status !== 404) giveUp()
  return NOT_TAKEN
}

// A prompt that no turn has read stays in the conversation, and would slip in with the next one.
async function takeBack({ sessionID, messageID, settle }, turn) {
  const latest = await latestIn(sessionID)
  if (latest?.some(({ info }) => answers(info, { sessionID, messageID }))) return settle(TAKEN)
  // It refuses if another turn has begun, which then reads the prompt.
  if ((await api.client.session.deleteMessage({ sessionID, messageID })).error) return
  settle(turn?.error && !turn.answer ? refused(failureOf(turn.error).text) : NOT_TAKEN)
}

// Requests

// Its interface keeps showing those of a turn that was interrupted.
function openRequests() {
  const { permission, question } = api.state.session
  const running = [...turns.values()].filter((turn) => !turn.isOver && followed.has(rootOf(turn.sessionID)))
  const requests = running.flatMap(({ sessionID }) => [...permission(sessionID), ...question(sessionID)])
  return requests.sort((one, other) => (one.id.slice(4) < other.id.slice(4) ? -1 : 1))
}

function requestOf({ id, questions, permission, patterns, metadata, tool }) {
  if (questions) return { id, questions: questions.map((each) => ({ ...each, text: each.question })) }
  const call = tool && api.state.part(tool.messageID).find((part) => part.callID === tool.callID)
  const input = call?.state.input
  const subject = permission === "bash" ? input?.workdir && `in ${input.workdir}` : patterns.join(", ")
  const heading = subject && subject !== "*" ? `${permission} ${subject}` : permission
  const body = metadata.diff ?? metadata.command ?? JSON.stringify(input ?? metadata, null, 2)
  return { id, text: `${heading}\n${body}` }
}

async function respond(requestID, reply) {
  const request = openRequests().find((each) => each.id === requestID)
  const where = { requestID, directory: sessionOf(request?.sessionID)?.directory }
  const result = request && (await reply(request, where))
  if (!result || result.response?.status === 404) return refused("That request has been answered already.")
  if (result.error) throw result.error
  return result.outcome ? result : TAKEN
}

const decide = ({ request, approve }) =>
  respond(request, ({ questions }, where) =>
    questions
      ? api.client.question.reject(where)
      : api.client.permission.reply({ ...where, reply: approve ? "once" : "reject" }),
  )

const answer = ({ request, answers }) =>
  respond(request, ({ questions }, where) => {
    // To leave the plan agent it asks Yes or No, and takes any text but "No" for a yes.
    const offers = ({ options }, texts) => texts.every((text) => options.some(({ label }) => label === text))
    const strict = questions.find((each, index) => each.custom === false && !offers(each, answers[index]))
    if (strict) return refused(`"${strict.question}" takes only its own options. Give a number.`)
    return api.client.question.reply({ ...where, answers })
  })

// The statement

function modeOf({ agent, permission }) {
  const rules = agent.current()?.permission.filter(({ pattern }) => pattern === "*") ?? []
  const rule = (tool) => rules.findLast((each) => [tool, "*"].includes(each.permission))?.action
  if (rule("edit") === "deny") return "read-only"
  if (permission?.mode === "auto") return "full"
  return rule("edit") !== "allow" ? "ask" : rule("bash") !== "allow" ? "edit" : "full"
}

function whyClosed(main) {
  if (!choices().agent.current() || !choices().model.current()) return "no model is chosen"
  if (sessionOf(main)?.revert) return "a prompt was undone, and the next one would make that final"
  return null
}

function restate() {
  trackTurns()
  followRoute()
  if (!choices()) return
  const main = sessionOf(shown) ? rootOf(shown) : null
  const current = turns.get(main)
  const ours = [...turns.values()].filter((turn) => followed.has(rootOf(turn.sessionID)))
  const working = Boolean(current && !current.ending)
  const isLeftRunning = (turn) =>
    (!turn.isOver || (turn.wakes && turns.get(turn.wakes.sessionID) === turn.wakes)) &&
    (rootOf(turn.sessionID) !== main || current?.isOver)
  const [request] = openRequests()
  const statement = {
    session: main,
    working,
    turns: line.statement.turns + Boolean(current && !current.isCounted),
    request: request ? requestOf(request) : null,
    ending: (!working && ours.findLast((turn) => followed.has(turn.sessionID))?.ending) || null,
    background: ours.filter(isLeftRunning).map((turn) => sessionOf(turn.sessionID)?.title ?? "a session"),
    mode: modeOf(choices()),
    closed: whyClosed(main),
  }
  if (current) current.isCounted = true
  if (!working || main !== held?.sessionID) held?.release(false)
  if (JSON.stringify({ ...line.statement, ...statement }) !== JSON.stringify(line.statement)) state(statement)
  if (!opening && !isBroken && line.shownAt === null) setShown(true)
}

function giveUp() {
  isBroken = true
  held?.release(false)
  waiting?.settle({ outcome: "unknown" })
  setShown(false)
}

// An error that escaped would reach the person's interface, and leave a stale statement standing.
function orGiveUp(work) {
  try {
    work()
  } catch (error) {
    console.error("longwire:", error)
    giveUp()
  }
}

const changingTurns = (change) => (event) => turnsChanged(orGiveUp(() => change(event?.properties)))

async function post(body) {
  return (await fetch("http://longwire/", { unix: SOCKET, method: "POST", body })).text()
}

// A person can turn a plugin off and on again, which runs this anew.
async function tui(given) {
  api = given
  isBroken = false
  turns.clear()
  api.event.on("session.status", changingTurns(onStatus))
  api.event.on("session.error", changingTurns(onError))
  api.event.on("message.updated", changingTurns(onMessage))
  api.event.on("message.part.updated", changingTurns(onPart))
  api.lifecycle.onDispose(giveUp)
  const { data: running = {} } = await api.client.session.status()
  for (const [sessionID, status] of Object.entries(running)) onStatus({ sessionID, status })
  api.slots.register({ slots: { app: () => void setChoices(findChoices()) } })
  createRoot((dispose) => {
    createEffect(() => orGiveUp(restate))
    api.lifecycle.onDispose(dispose)
  })
  steps.onmessage = ({ data: sessionID }) => sessionID === held?.sessionID && held.release(true)
  steps.unref()
  if (!line.post) keepLine({ post, sleep, orders: { submit, withdraw, decide, answer } })
}

export default { id: "longwire", tui }
