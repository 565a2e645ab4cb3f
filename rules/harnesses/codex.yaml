title: Codex
program: codex
folder: .codex
variable: CODEX_HOME
nextStep: >-
  Codex ignores a new or changed hook until you trust it: start Codex, type /hooks and trust netguard's two.
  `netguard doctor` confirms it.
unseen: input typed into a running shell (`write_stdin`), and web search, which runs at the provider

hooks:
  file: hooks.json
  before: PreToolUse
  after: [PostToolUse]
  matcher: '*'
  entry: {type: command, timeout: 120}
  defaultTimeout: 600
  failClosed: {onFailure: block}
  needsTrust: true
managed:
  linux: /etc/codex/requirements.toml
  darwin: /etc/codex/requirements.toml
  win32: C:/ProgramData/OpenAI/Codex/requirements.toml
  settings: {features.hooks: true}
  exclusive: allow_managed_hooks_only

payload:
  marks: [[turn_id]]
  powershellOnWindows: Bash
reply:
  # Told to ask, a headless Codex runs the call.
  objection:
    hookSpecificOutput: {hookEventName: PreToolUse, permissionDecision: $verb, permissionDecisionReason: $text}
  notice:
    systemMessage: $text
    hookSpecificOutput: {hookEventName: $event, additionalContext: $text}

protected:
  user: [hooks.json, config.toml]
  project: [.codex/hooks.json, .codex/config.toml]
  keys: [hooks, features.hooks, features.codex_hooks, features.network_proxy, profile, profiles, plugins, projects,
         sandbox_mode, sandbox_workspace_write, permissions, default_permissions, web_search]
  switches: {features.hooks: false}

tools:
  exec_command shell_command local_shell: {command: bash, cmd: bash}
  write_stdin: {chars: typed}
  read_mcp_resource: {uri: resource}
editors: apply_patch
local: update_plan list_mcp_resources list_mcp_resource_templates

sandbox:
  file: config.toml
  settings: {features.network_proxy.enabled: true}
  nextStep: >-
    The list holds where Codex's sandbox has a network at all: in workspace-write mode with
    `sandbox_workspace_write.network_access = true`. Codex reads it when a session starts.
  hosts: {table: features.network_proxy.domains, wildcardIsBelow: true}
