title: Cursor
program: cursor-agent
folder: .cursor
nextStep: Restart Cursor. netguard is tested on Cursor's documented payloads only.
unseen: "not established: netguard is tested on Cursor's documented payloads only"

hooks:
  file: hooks.json
  before: preToolUse
  entry: {timeout: 120}
  failClosed: {failClosed: true}
  header: {version: 1}
managed:
  linux: /etc/cursor/hooks.json
  darwin: /Library/Application Support/Cursor/hooks.json
  win32: C:/ProgramData/Cursor/hooks.json

payload:
  # Cursor also runs the hooks in Claude Code's settings.
  marks: [[cursor_version]]
  session: [conversation_id, session_id]
  shellEvent: beforeShellExecution
  mcpEvent: beforeMCPExecution
  powershellOnWindows: Shell
reply:
  # Told to ask, Cursor runs the call.
  objection: {permission: $verb, user_message: $text, agent_message: $text}

protected:
  user: [hooks.json, sandbox.json]
  project: [.cursor/hooks.json, .cursor/sandbox.json]

tools:
  FetchMcpResource: {uri: resource}
editors: Write StrReplace Delete edit_file
local: Read Grep Task ListMcpResources MCP:check_destination

sandbox:
  file: sandbox.json
  settings: {networkPolicy.default: deny}
  nextStep: In Cursor's settings, let sandbox.json alone decide network access, or Cursor adds hosts of its own.
  hosts: {allow: networkPolicy.allow, deny: networkPolicy.deny}
