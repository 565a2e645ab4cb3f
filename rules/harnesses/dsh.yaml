title: DeepSeek Harness
program: dsh
folder: .dsh
variable: DSH_HOME
nextStep: >-
  Restart dsh. Unless the policy or your `tool-web` row turns it off, `web_fetch` is now on, and netguard serves it.
  The web UI turns it on in each agent preset.
unseen: what a plugin does by itself, and a URL that `run_code` works out as it runs

hooks:
  file: cordis.patch.yml

payload:
  unmarked: true
reply:
  objection:
    hookSpecificOutput: {hookEventName: PreToolUse, permissionDecision: $verb, permissionDecisionReason: $text}
  notice: {notice: $text}

protected:
  user: [cordis.patch.yml, profiles/*/cordis.patch.yml]

tools:
  workflow: {script: javascript}
  terminal_send: {text: typed}
  cordis_define: {code.host: javascript, code.client: javascript}
editors: write edit str_replace_editor
local: read glob grep subagent todo_write skill
