// Runs netguard's hook for each tool call. Whatever is not a clear answer refuses the call.
import { spawn } from 'node:child_process'

const TIMEOUT_MS = 120_000

function run(call, ...options) {
  return new Promise((resolve, reject) => {
    const child = spawn(COMMAND[0], [...COMMAND.slice(1), ...options], { windowsHide: true })
    const timer = setTimeout(() => {
      child.kill('SIGKILL')
      reject(new Error('it did not answer in time'))
    }, TIMEOUT_MS)
    const [out, err] = [[], []]
    child.stdout.on('data', (chunk) => out.push(chunk))
    child.stderr.on('data', (chunk) => err.push(chunk))
    child.on('error', (error) => {
      clearTimeout(timer)
      reject(error)
    })
    child.on('close', (status, signal) => {
      clearTimeout(timer)
      if (status === 0) resolve(Buffer.concat(out).toString())
      else reject(new Error(Buffer.concat(err).toString().trim() || `it ended with ${signal ?? status}`))
    })
    child.stdin.on('error', () => {})
    child.stdin.end(JSON.stringify(call))
  })
}

// Gives `{ decision, reason }`, or nothing if netguard has no objection.
async function before(call) {
  try {
    const text = await run(call)
    if (text.trim() === '{}') return undefined
    const { decision, reason } = JSON.parse(text)
    if (typeof reason !== 'string') throw new Error('its reply gives no reason')
    return { decision, reason }
  } catch (error) {
    return { decision: 'deny', reason: `${UNDECIDED} (${error.message})` }
  }
}

// Gives words for the model, if there are any.
async function after(call) {
  try {
    return JSON.parse(await run(call, '--event', 'after')).notice
  } catch {
    return undefined
  }
}
