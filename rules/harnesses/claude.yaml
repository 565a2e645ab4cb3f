title: Claude Code
program: claude
folder: .claude
variable: CLAUDE_CONFIG_DIR
nextStep: Restart Claude Code.
unseen: any call in a session started with `--bare` or `--safe-mode`

hooks:
  file: settings.json
  before: PreToolUse
  after: [PostToolUse, PostToolUseFailure]
  matcher: '*'
  entry: {type: command, timeout: 120}
  defaultTimeout: 60  # newer versions wait for longer
  failClosed: {onFailure: block}
  windowsShell: bash
  windowsEntry: {shell: powershell}
managed:
  linux: /etc/claude-code/managed-settings.json
  darwin: /Library/Application Support/ClaudeCode/managed-settings.json
  win32: C:/Program Files/ClaudeCode/managed-settings.json
  seesAll: true
  exclusive: allowManagedHooksOnly

payload:
  marks: [[prompt_id]]
  variable: CLAUDECODE
  project: CLAUDE_PROJECT_DIR
reply:
  asks: true
  objection:
    hookSpecificOutput: {hookEventName: PreToolUse, permissionDecision: $verb, permissionDecisionReason: $text}
  notice:
    systemMessage: $text
    hookSpecificOutput: {hookEventName: $event, additionalContext: $text}

protected:
  user: [settings.json]
  project: [.claude/settings.json, .claude/settings.local.json]
  keys: [hooks, disableAllHooks, sandbox, enabledPlugins, extraKnownMarketplaces]
  plain: {model: text, theme: text, outputStyle: text, language: text, permissions.allow: list, permissions.deny: list,
          permissions.ask: list, permissions.additionalDirectories: list}
  switches: {disableAllHooks: true}
  variables: [CLAUDE_CODE_SIMPLE, CLAUDE_CODE_SAFE_MODE]

tools:
  Monitor: {command: bash, ws.url: socket}
  Workflow: {script: javascript, scriptPath: javascript file, name: ignored, resumeFromRunId: ignored}
  ReadMcpResourceTool ReadMcpResourceDirTool: {uri: resource}
editors: Write Edit MultiEdit NotebookEdit
local: >
  Read Glob Grep LS Task Agent TodoWrite ExitPlanMode AskUserQuestion Skill TaskCreate TaskUpdate ToolSearch
  ListMcpResourcesTool RefreshMcpTools

sandbox:
  file: settings.json
  settings: {sandbox.enabled: true, sandbox.failIfUnavailable: true, sandbox.allowUnsandboxedCommands: false}
  # With its sandbox on, Claude Code would stop asking before commands.
  firstSettings: {sandbox.autoAllowBashIfSandboxed: false}
  nextStep: Its shell commands now reach the network only through netguard's proxy, which starts with the first of them.
  proxy:
    ports: [sandbox.network.httpProxyPort, sandbox.network.socksProxyPort]
    tools: [Bash]
    escape: dangerouslyDisableSandbox
    openings:
      - sandbox.excludedCommands
      - sandbox.enabledPlatforms
      - sandbox.enableWeakerNetworkIsolation
      - sandbox.network.allowAllUnixSockets
      - sandbox.network.allowUnixSockets
    process: CLAUDE_PID
    options: [--settings, --setting-sources, --managed-settings, --input-format]
