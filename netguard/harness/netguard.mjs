// netguard as a dsh plugin. It holds no policy: it relays to one netguard process, and refuses what that cannot answer.
// A line out is `ID OPERATION ATTEMPT JSON`, and a line back is `ID JSON`; see resident/dsh.py.
import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { createInterface } from 'node:readline'

export const name = 'netguard'
export const inject = ['web', 'tools']

const START_MS = 60_000
const SILENCE_MS = 7_000 // a process that is at work says `busy` every second
const BUSY_BEATS = 60
const REMEMBERED = 256

class Process {
  #child
  #waiting = new Map()
  ended = false

  constructor([program, ...args]) {
    this.#child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'], windowsHide: true })
    this.#child.on('error', (error) => this.end(error))
    this.#child.on('close', (status, signal) => this.end(new Error(`it ended with ${signal ?? status}`)))
    this.#child.stdin.on('error', () => {})
    createInterface({ input: this.#child.stdout }).on('line', (line) => {
      const space = line.indexOf(' ')
      const [id, body] = [line.slice(0, space), line.slice(space + 1)]
      if (id === 'busy') for (const waiter of this.#waiting.values()) waiter.extend()
      else this.#waiting.get(id)?.resolve(body)
    })
    // A pending request's timer keeps dsh up; an idle netguard must not.
    for (const handle of [this.#child, this.#child.stdin, this.#child.stdout]) handle?.unref?.()
    this.ready = this.#expect('ready', START_MS)
    this.ready.catch(() => {})
  }

  async ask(id, words, timeout, signal) {
    await this.ready
    if (this.ended) throw new Error('it has ended')
    signal?.throwIfAborted()
    this.#child.stdin.write(`${id} ${words}\n`)
    return JSON.parse(await this.#expect(id, timeout, signal))
  }

  end(error) {
    this.ended = true
    this.#child.kill('SIGKILL')
    for (const { reject } of this.#waiting.values()) reject(error)
  }

  #expect(id, timeout, signal) {
    const timer = setTimeout(() => this.end(new Error('it did not answer in time')), timeout)
    const abort = () => this.#waiting.get(id)?.reject(signal.reason)
    signal?.addEventListener('abort', abort)
    let beats = 0
    const extend = () => beats++ < BUSY_BEATS && timer.refresh()
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject, extend })).finally(() => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
      this.#waiting.delete(id)
    })
  }
}

export function apply(ctx, { command, serves = [], undecided = 'Ask the user to run netguard doctor' }) {
  let current = new Process(command)
  const running = () => (current.ended ? (current = new Process(command)) : current)
  ctx.effect(() => () => current.end(new Error('dsh is stopping')))

  const prefix = randomBytes(4).toString('hex')
  let count = 0
  const newId = () => prefix + (count++).toString(16).padStart(8, '0')

  // A fresh process takes the call again. After a second failure it is asked only what the mode makes of that.
  async function check(payload) {
    const id = newId()
    let failure
    for (const attempt of ['first', 'retry', 'failed']) {
      try {
        return await running().ask(id, `hook ${attempt} ${payload}`, SILENCE_MS)
      } catch (error) {
        failure = error
      }
    }
    return { error: { message: `netguard refused the call, as its process failed: ${failure.message}. ${undecided}.` } }
  }

  // dsh tells a provider nothing of the call, so its ids and folder are kept by URL or query.
  const origins = new Map()
  function remember(origin, { url, query, queries }) {
    for (const subject of [url, query, queries].flat()) if (typeof subject === 'string') origins.set(subject, origin)
    for (const oldest of origins.keys()) if (origins.size > REMEMBERED) origins.delete(oldest)
  }

  let queue = Promise.resolve() // one check at a time, so that each has its own full deadline
  async function beforeTool(exec, next) {
    const header = exec.agent?.session?.header
    const origin = { session_id: header?.id, cwd: header?.cwd, tool_use_id: exec.callId }
    // A later row may have chosen another provider, and then this check is the call's only record.
    const served = serves.includes(exec.name) && ctx.web[`${exec.name.slice('web_'.length)}ProviderId`] === name
    if (served) remember(origin, exec.arguments ?? {})
    const payload = JSON.stringify({ ...origin, tool_name: exec.name, tool_input: exec.arguments, netguard_serves: served })
    const reply = await (queue = queue.then(() => check(payload)))
    const reason = reply.error?.message ?? reply.hookSpecificOutput?.permissionDecisionReason
    return reason === undefined ? next() : { kind: 'deny', reason }
  }
  ctx.on('tools/pre-execute', beforeTool, { prepend: true }) // an earlier listener could answer without asking us

  // Only `netguard run` has anything to say after a call: the connections that it refused meanwhile.
  async function afterTool(exec, result, next) {
    const outcome = await next()
    const ids = { session_id: exec.agent?.session?.header?.id, tool_use_id: exec.callId, tool_name: exec.name }
    const { notice } = await running().ask(newId(), `after first ${JSON.stringify(ids)}`, SILENCE_MS).catch(() => ({}))
    if (!notice || outcome.kind !== 'accept' || 'value' in outcome) return outcome
    return { ...outcome, content: [...(outcome.content ?? result.content), { type: 'text', text: notice }] }
  }
  if (process.env.NETGUARD_SUPERVISOR) ctx.on('tools/post-execute', afterTool)

  async function provide(operation, subject, request, signal) {
    const payload = JSON.stringify({ ...origins.get(subject), tool_name: `web_${operation}`, tool_input: request })
    const reply = await running().ask(newId(), `${operation} first ${payload}`, 2 ** 31 - 1, signal) // the policy's own timeout applies
    if (reply.error) throw Object.assign(new Error(reply.error.message), { code: reply.error.code })
    return reply
  }
  const provider = { id: 'netguard', available: () => true }
  if (serves.includes('web_fetch')) {
    ctx.web.registerFetchProvider({ ...provider, fetch: ({ url }, signal) => provide('fetch', url, { url }, signal) })
  }
  if (serves.includes('web_search')) {
    const search = ({ query, maxResults }, signal) => provide('search', query, { query, maxResults }, signal)
    ctx.web.registerSearchProvider({ ...provider, search })
  }
}
