title: Qwen Code
program: qwen
folder: .qwen
variable: QWEN_HOME
nextStep: Restart Qwen Code.
unseen: any call in a session started with `--bare` or `--safe-mode`

hooks:
  file: settings.json
  before: PreToolUse
  after: [PostToolUse, PostToolUseFailure]
  matcher: '*'
  # Older versions read milliseconds, and newer ones still do from 1000 up.
  entry: {name: netguard, type: command, timeout: 120000}
  defaultTimeout: 60
  # Or else the hook runs in cmd, PowerShell or Git Bash, by how Qwen Code was started.
  windowsEntry: {shell: powershell}
managed:
  linux: /etc/qwen-code/settings.json
  darwin: /Library/Application Support/QwenCode/settings.json
  win32: C:/ProgramData/qwen-code/settings.json
  settings: {disableAllHooks: false}
  variable: QWEN_CODE_SYSTEM_SETTINGS_PATH

payload:
  marks: [[prompt_id, timestamp, permission_mode, tool_use_id], [timestamp, permission_mode, tool_use_id]]
  callId: [tool_call_id, tool_use_id]
  project: QWEN_PROJECT_DIR
  comspecOnWindows: run_shell_command
  unread: {web_fetch: prompt}
reply:
  asks: true
  objection:
    hookSpecificOutput: {hookEventName: PreToolUse, permissionDecision: $verb, permissionDecisionReason: $text}
  notice:
    systemMessage: $text
    hookSpecificOutput: {hookEventName: $event, additionalContext: $text}

protected:
  user: [settings.json]
  project: [.qwen/settings.json]
  keys: [hooks, disableAllHooks, extensions, tools.sandbox]
  plain: {model.name: text, ui.theme: text}
  switches: {disableAllHooks: true}
  variables: [QWEN_CODE_SAFE_MODE, QWEN_CODE_SIMPLE]
  dotenv: [.env, .qwen/.env]

tools:
  run_shell_command monitor: {command: bash}
editors: write_file edit notebook_edit
# The tool that `tool_call` names reaches the hook in its place.
local: read_file glob grep_search list_directory agent skill todo_write tool_search get_goal update_goal
