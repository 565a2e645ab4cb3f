title: pi
program: pi
folder: .pi/agent
variable: PI_CODING_AGENT_DIR
nextStep: Restart pi, or type /reload.
unseen: any call in a session started with `--no-extensions`, and what an extension does by itself

hooks:
  file: extensions/netguard.js
  # pi stops a call whose hook throws, waits for ever for one that hangs, and does not start if an extension does not load.
  plugin: |
    export default function (pi) {
      const call = ({ toolName, toolCallId, input }, { sessionManager, cwd }) =>
        ({ session_id: sessionManager.getSessionId(), tool_use_id: toolCallId, cwd, tool_name: toolName, tool_input: input })
      pi.on('tool_call', async (event, context) => {
        const objection = await before(call(event, context))
        if (!objection) return undefined
        const canAsk = objection.decision === 'ask' && context.hasUI
        if (canAsk && (await context.ui.confirm('netguard', objection.reason))) return undefined
        return { block: true, reason: objection.reason }
      })
      pi.on('tool_result', async (event, context) => {
        const notice = await after(call(event, context))
        return notice ? { content: [...event.content, { type: 'text', text: notice }] } : undefined
      })
    }

reply:
  asks: true
  objection: {decision: $verb, reason: $text}
  notice: {notice: $text}

protected:
  user: [extensions, settings.json]
  project: [.pi/extensions, .pi/settings.json]
  keys: [extensions, packages, shellCommandPrefix, shellPath]

editors: write edit
local: read grep find ls
