title: Copilot CLI
program: copilot
folder: .copilot
variable: COPILOT_HOME
nextStep: Restart Copilot CLI.
unseen: what Copilot itself sends to GitHub

hooks:
  file: hooks/netguard.json
  before: preToolUse
  after: [postToolUse]
  entry: {type: command, timeoutSec: 120}
  header: {version: 1}
  commandKey: bash
  windowsCommandKey: powershell
  # Copilot shows the model nothing of stderr.
  readsStderr: false
managed:
  linux: /etc/github-copilot/policy.d/netguard.json
  darwin: /etc/github-copilot/policy.d/netguard.json

payload:
  # The second is how it words a call for the hooks in Claude Code's settings, which it also runs.
  marks: [[toolName], [hook_event_name=PreToolUse, timestamp, '!tool_use_id']]
  tool: [toolName, tool_name]
  arguments: [toolArgs, tool_input]
  session: [sessionId, session_id]
  result: toolResult
  powershellOnWindows: Bash
reply:
  asks: true
  abstention: ''
  objection: {permissionDecision: $verb, permissionDecisionReason: $text}
  notice: {additionalContext: $text}

protected:
  user: [hooks, settings.json, config.json]
  project:
    - .github/hooks
    - .github/copilot/settings.json
    - .github/copilot/settings.local.json
    - .claude/settings.json
    - .claude/settings.local.json
  keys: [hooks, disableAllHooks, sandbox, enabledPlugins, extraKnownMarketplaces]
  switches: {disableAllHooks: true}

tools:
  write_bash: {input: typed}
  write_powershell: {input: pwsh}
editors: create edit str_replace_editor apply_patch
local: view grep glob rg task skill sql session_store_sql semantic_code_search netguard-check_destination

sandbox:
  file: settings.json
  settings: {sandbox.enabled: true, sandbox.allowBypass: false, sandbox.userPolicy.network.allowLocalNetwork: false}
  nextStep: "`copilot help sandbox` lists the programs that its sandbox needs."
  hosts:
    allow: sandbox.userPolicy.network.allowedHosts
    deny: sandbox.userPolicy.network.blockedHosts
    wildcardIsBelow: true
    # An empty list would allow everything.
    anyAllowed: sandbox.userPolicy.network.allowOutbound
