title: OpenCode
program: opencode
folder: .config/opencode
variable: XDG_CONFIG_HOME
belowVariable: opencode
nextStep: Restart OpenCode.
unseen: any call in a session started with `--pure`, and what a plugin does by itself

hooks:
  file: plugins/netguard.js
  # OpenCode stops a call whose hook throws, waits for ever for one that hangs, and skips a plugin that does not load.
  plugin: |
    export const Netguard = async ({ directory }) => {
      const call = ({ tool, sessionID, callID }, args) =>
        ({ session_id: sessionID, tool_use_id: callID, cwd: directory, tool_name: tool, tool_input: args })
      return {
        'tool.execute.before': async (input, { args }) => {
          const objection = await before(call(input, args))
          if (objection) throw new Error(objection.reason)
        },
        'tool.execute.after': async (input, output) => {
          const notice = await after(call(input, input.args))
          if (notice && typeof output?.output === 'string') output.output += `\n\n${notice}`
        },
      }
    }

reply:
  objection: {decision: $verb, reason: $text}
  notice: {notice: $text}

protected:
  user: [plugins, plugin]
  project: [.opencode/plugins, .opencode/plugin]
  variables: [OPENCODE_PURE]
  dotenv: [.env]

tools:
  codesearch: {query: search}
editors: write edit multiedit patch apply_patch
local: read glob grep list lsp skill task todowrite todoread question netguard_check_destination
