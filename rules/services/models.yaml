# Model providers, coding agents, and hubs for models and data.
anthropic:
  description: Claude's API and the sign-in of Claude Code
  source: https://code.claude.com/docs/en/network-config
  hosts: [api.anthropic.com, mcp-proxy.anthropic.com, claude.ai, claude.com, platform.claude.com, downloads.claude.ai]
openai:
  description: OpenAI's API and the sign-in of Codex
  source: the default URLs in @openai/codex
  hosts: [api.openai.com, auth.openai.com, chatgpt.com]
gemini:
  description: Gemini's API and the sign-in of Gemini CLI
  source: the default URLs in @google/gemini-cli
  hosts: [generativelanguage.googleapis.com, cloudcode-pa.googleapis.com, oauth2.googleapis.com]
copilot:
  description: GitHub Copilot
  source: https://docs.github.com/copilot/reference/copilot-allowlist-reference
  hosts:
    - '*.githubcopilot.com'
    - copilot-proxy.githubusercontent.com
    - origin-tracker.githubusercontent.com
    - github.com/login
    - api.github.com/user
    - api.github.com/copilot_internal
cursor:
  description: Cursor
  source: https://cursor.com/docs/enterprise/network-configuration
  hosts: ['*.cursor.sh', '*.cursorapi.com', '*.cursor-cdn.com']
replicate:
  description: Replicate's API
  source: https://github.com/replicate/replicate-go
  hosts: [api.replicate.com]
wandb:
  description: Weights & Biases
  source: https://github.com/wandb/wandb
  hosts: [api.wandb.ai]
  settings: {~/.config/wandb/settings: base_url, wandb/settings: base_url}
kaggle:
  description: Kaggle, which keeps its files in Google's storage
  source: https://github.com/Kaggle/kaggle-api
  hosts: ['**.kaggle.com', storage.googleapis.com]
firecrawl:
  description: Firecrawl, which reads web pages on its caller's behalf
  source: the default URL in the firecrawl-cli package
  hosts: [api.firecrawl.dev]
e2b:
  description: E2B's API and its sandboxes
  source: the default domain in @e2b/cli
  hosts: ['**.e2b.app', '**.e2b.dev']
