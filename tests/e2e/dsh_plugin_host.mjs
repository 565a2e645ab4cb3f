// Stands in for dsh around the plugin: `node dsh_plugin_host.mjs PLUGIN_URL CONFIG_JSON`.
// Each line on stdin is a bash command; each line on stdout is the plugin's answer and the milliseconds it took.
import { createInterface } from 'node:readline'

const { apply } = await import(process.argv[2])
let listener
apply({ on: (_, given) => (listener = given), effect() {} }, JSON.parse(process.argv[3]))

const agent = { session: { header: { id: 'session-1', cwd: process.cwd() } } }
let count = 0
for await (const command of createInterface({ input: process.stdin })) {
  const start = performance.now()
  const answer = await listener({ name: 'bash', arguments: { command }, callId: `call-${++count}`, agent }, () => ({}))
  console.log(JSON.stringify({ ...answer, ms: performance.now() - start }))
}
