title: Gemini CLI
program: gemini
folder: .gemini
variable: GEMINI_CLI_HOME
belowVariable: .gemini
nextStep: Restart Gemini CLI. It works only in folders that you have trusted.
unseen: the pages that Google fetches for a search

hooks:
  file: settings.json
  before: BeforeTool
  after: [AfterTool]
  matcher: '.*'
  entry: {name: netguard, type: command, timeout: 120000}
  defaultTimeout: 60
managed:
  linux: /etc/gemini-cli/settings.json
  darwin: /Library/Application Support/GeminiCli/settings.json
  win32: C:/ProgramData/gemini-cli/settings.json
  settings: {hooksConfig.enabled: true}
  variable: GEMINI_CLI_SYSTEM_SETTINGS_PATH
  overruledBy: [hooksConfig.disabled]

payload:
  marks: [[hook_event_name=BeforeTool], [hook_event_name=AfterTool]]
  project: GEMINI_PROJECT_DIR
  powershellOnWindows: run_shell_command
reply:
  # Told to ask, a headless Gemini CLI hangs.
  objection: {decision: $verb, reason: $text}
  notice:
    systemMessage: $text
    hookSpecificOutput: {hookEventName: $event, additionalContext: $text}

protected:
  user: [settings.json]
  project: [.gemini/settings.json]
  keys: [hooks, hooksConfig, extensions, tools.sandbox]
  plain: {model.name: text, ui.theme: text}
  switches: {hooksConfig.enabled: false, hooksConfig.disabled: netguard}
  dotenv: [.env, .gemini/.env]

tools:
  run_shell_command: {command: bash}
  google_web_search: {query: search}
editors: write_file replace
local: read_file read_many_files glob grep_search search_file_content list_directory write_todos ask_user save_memory invoke_agent
