// A plugin's end of its channel to the daemon; `kind_support/plugins/channel.py` is the other.
// It is put in front of each plugin's own source, and uses nothing but what it is given.

const RETRY_MILLISECONDS = 200
const RECEIPTS_KEPT = 16

const line = {
  // As `Statement` in `kind_support/channel.py`.
  statement: { run: Math.random().toString(36).slice(2), working: false, turns: 0 },
  receipts: {},
  shownAt: null,
  number: 0,
  post: null,
}

// Change the statement, and tell the daemon. If it is away, the next one hears it all.
function state(changes) {
  Object.assign(line.statement, changes)
  line.post?.(report(false)).catch(() => {})
}

// Whether the person sees this plugin's conversation. The daemon follows the one that said so last.
function setShown(isShown) {
  line.shownAt = isShown ? Date.now() : null
  state({})
}

function report(listens) {
  const { statement, receipts, shownAt } = line
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value)
  return JSON.stringify({ number: ++line.number, statement, receipts, shown_at: shownAt, listens }, wellFormed)
}

// `post(body)` gives the daemon's answer as text. `orders` has `submit`, `withdraw`, `decide` and `answer`.
// Each gives a receipt: `{ outcome: "taken" | "not_taken" | "unknown" | "refused", reason }`.
async function keepLine({ post, sleep, orders }) {
  line.post = post
  for (;;) {
    try {
      for (const order of JSON.parse(await post(report(true)))) carryOut(order, orders)
    } catch {
      await sleep(RETRY_MILLISECONDS)
    }
  }
}

async function carryOut(order, orders) {
  line.receipts[order.id] = { outcome: "pending" }
  let receipt
  try {
    receipt = await orders[order.type](order)
  } catch (error) {
    receipt = { outcome: "unknown", reason: String(error) }
  }
  delete line.receipts[order.id]
  const settled = Object.keys(line.receipts).filter((id) => line.receipts[id].outcome !== "pending")
  for (const id of settled.slice(0, -RECEIPTS_KEPT)) delete line.receipts[id]
  line.receipts[order.id] = receipt ?? { outcome: "taken" }
  state({})
}
