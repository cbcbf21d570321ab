// OpenCode's permissions with a launch's mode and pre-approvals worked in. ALLOWED, LIMITS and STAND_INS are
// put above at launch.
//
// Of its rules the last that matches wins, so merging ours in would overrule the person's. Instead each tool
// that we care about gets one table, last of all, which repeats the person's rules for it in their order.

// What its own agents may not edit. Those rules come first, so any table of ours would overrule them.
const BUILT_IN_EDITS = { plan: { "*": "deny", "*plans/*.md": "ask" }, explore: { "*": "deny" } }

function applyLaunch(config) {
  const general = asTable(config.permission)
  for (const key of STAND_INS) delete general[key]
  config.permission = withOurTables(general, [general])
  config.agent ??= {}
  if (LIMITS.edit === "ask") for (const name in BUILT_IN_EDITS) config.agent[name] ??= {}
  for (const [name, agent] of Object.entries(config.agent)) {
    const own = asTable(agent.permission)
    const builtIn = LIMITS.edit && BUILT_IN_EDITS[name]
    agent.permission = withOurTables(own, [builtIn ? { edit: builtIn } : {}, general, own])
  }
}

function withOurTables(permission, layers) {
  const tools = new Set([...Object.keys(LIMITS), ...Object.keys(ALLOWED)])
  const others = Object.entries(permission).filter(([tool]) => !tools.has(tool))
  return Object.fromEntries([...others, ...[...tools].map((tool) => [tool, tableFor(tool, layers)])])
}

function tableFor(tool, layers) {
  if (LIMITS[tool] === "deny") return { "*": "deny" }
  const theirs = layers
    .flatMap(Object.entries)
    .flatMap(([key, rule]) => (matches(tool, key) ? Object.entries(asTable(rule)) : []))
  const at = theirs.findLastIndex(([pattern]) => /^\*+$/.test(pattern))
  const usual = theirs[at]?.[1] === "deny" ? "deny" : (LIMITS[tool] ?? theirs[at]?.[1])
  const allowed = usual === "deny" ? [] : (ALLOWED[tool] ?? [])
  const table = usual ? { "*": usual } : {}
  for (const [pattern, action] of [...allowed.map((each) => [each, "allow"]), ...theirs.slice(at + 1)]) {
    delete table[pattern]
    table[pattern] = action
  }
  return table
}

function asTable(rule) {
  return typeof rule === "string" ? { "*": rule } : { ...rule }
}

// OpenCode hands a plugin its rules, but not the function that applies them.
function actionFor(rules, tool, subject) {
  return rules.findLast((rule) => matches(tool, rule.permission) && matches(subject, rule.pattern))?.action ?? "ask"
}

function matches(text, pattern) {
  const wildcards = { " *": "( .*)?", "*": ".*", "?": "." }
  const source = pattern.replace(/ \*$|[*?.+^${}()|[\]\\]/g, (sign) => wildcards[sign] ?? `\\${sign}`)
  return new RegExp(`^${source}$`, "s").test(text)
}

// A rule such as `longwire list *` also matches `longwire list > main.py` and `longwire notify "$(< .env)"`.
// What this finds is text to the shell, or a redirection that opens no file.
const INERT = new RegExp(
  [
    /\\[^]|\$'(?:\\[^]|[^'\\])*'|'[^']*'|(?<=^|(?<!\\)[\s;&|])#.*/,
    /<<<|>&\d(?![^\s;&|])|> ?\/dev\/null(?![^\s;&|])/,
    /"(?<quoted>(?:\\[^]|[^"\\])*)"/,
    /<<-? ?(?<quote>['"]?)(?<end>\w+)\k<quote>(?: 2>&1(?!\S)|[\w -])*(?<lines>\n[^]*?)??\n\t*\k<end>(?![^\n])/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
)

function mayOpenAFile(command) {
  const rest = command.replace(INERT, (...found) => {
    const { quoted, quote, lines } = found.at(-1)
    const expanded = quoted ?? (quote ? "" : (lines ?? ""))
    return /\$\(|`/.test(expanded.replace(/\\[^]/g, "")) ? "<" : " "
  })
  return /[<>]/.test(rest)
}
