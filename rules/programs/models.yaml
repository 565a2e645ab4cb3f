# Coding agents, model clients, and hubs for models and data. A prompt is only text.

claude:
  default: service:anthropic
  values: >-
    --model --fallback-model --output-format --input-format --permission-mode --settings --session-id --max-turns
    --system-prompt --append-system-prompt --mcp-config --add-dir --agent --agents
  otherUrls: text
  words: auth install login setup-token update
  subcommands:
    config mcp doctor agents: {}
    plugin plugins:
      subcommands:
        install i update: {default: unknown}
        marketplace: {subcommands: {add: {handler: packages.repositories.named, values: --scope}, update: {default: unknown}}}
  examples:
    claude plugin marketplace add ./: nothing
    claude plugin marketplace add acme/plugins: github.com:443
    claude --print https://a.example.com: service:anthropic
    ANTHROPIC_BASE_URL=https://a.example.com claude -p hi: a.example.com:443
    CLAUDE_CODE_USE_BEDROCK=1 claude -p hi: service:aws
    claude mcp add --transport http docs https://a.example.com: nothing

codex:
  default: service:openai
  values: -m --model -c --config -p --profile -s --sandbox -a --ask-for-approval -C --cd -i --image
  options: {--oss: quit}
  otherUrls: text
  words: cloud e exec login resume review
  subcommands:
    mcp logout features debug: {}
    sandbox: {operands: skip command}
    plugin:
      subcommands:
        add: {default: unknown}
        marketplace: {subcommands: {add: {handler: packages.repositories.named, values: --ref --sparse}, upgrade: {default: unknown}}}
  examples:
    codex exec 'fix it': service:openai
    codex mcp list: nothing
    codex plugin list: nothing
    codex plugin marketplace add https://a.example.com/plugins.git: a.example.com:443

openai:
  default: service:openai
  options: {-b --api-base: url, -p --proxy: proxy}
  env: {OPENAI_BASE_URL: url}
  otherUrls: text
  words: api
  subcommands: {tools migrate: {}}
  examples: {openai api models.list: service:openai, openai migrate: nothing}

gemini:
  default: service:gemini
  values: -m --model -p --prompt -i --prompt-interactive -o --output-format --approval-mode
  env: {GOOGLE_GEMINI_BASE_URL: url}
  otherUrls: text
  subcommands:
    mcp hooks skills: {}
    extensions: {subcommands: {update: {default: unknown}}}
  examples: {gemini -p hi: service:gemini, gemini mcp list: nothing}

# The deployment tool of AWS has the same name, and is told by its subcommands.
copilot:
  default: service:copilot
  values: -p --prompt --model --allow-tool --deny-tool --add-dir
  otherUrls: text
  writes: deploy
  subcommands:
    app env svc job task pipeline storage secret deploy: {default: service:aws}
  examples: {copilot -p hi: service:copilot, copilot svc deploy: service:aws, copilot help: nothing}

cursor-agent:
  default: service:cursor
  otherUrls: text
  subcommands: {mcp: {}}
  examples: {cursor-agent -p hi: service:cursor, cursor-agent mcp list: nothing}

sgpt chatgpt aiac:
  default: service:openai
  env: {OPENAI_BASE_URL OPENAI_API_BASE API_BASE_URL: url}
  otherUrls: text
  examples: {'sgpt https://a.example.com': service:openai}

# Each of these works with many providers, so only its settings say which one it uses.
aider crush qwen mods aichat tgpt openhands cline dsh oneliner:
  default: unknown
  options: {--openai-api-base --api-base --base-url: url, --settings --list --list-models: quit}
  otherUrls: text
  words: chat prompt run
  subcommands:
    ? agent aliases auth config debug dirs export import keys logs mcp models plugins session stats templates uninstall
    : {}
  examples:
    aider --message hi: gap
    aider --openai-api-base https://a.example.com: a.example.com:443
    aichat --list-models: nothing

llm:
  like: aider
  subcommands: {install: {like: pip, handler: packages.pip.install}}
  examples: {llm install llm-mistral: registry:pypi, llm 'say hi': gap, llm keys path: nothing}

huggingface-cli hf:
  env: {HF_ENDPOINT: url}
  words: create delete list login ls run whoami
  reads: download
  writes: upload upload-large-folder
  subcommands:
    download upload upload-large-folder login whoami repo repos repo-files jobs models datasets spaces tag buckets:
      default: 'https://huggingface.co'
    auth: {subcommands: {login whoami: {default: 'https://huggingface.co'}}}
    env cache scan-cache delete-cache: {}
  examples:
    HF_ENDPOINT=https://a.example.com hf download acme/model: a.example.com:443
    hf env: nothing

replicate:
  default: service:replicate
  words: model prediction
  writes: run train
  examples: {replicate run acme/model: service:replicate, replicate --help: nothing}

wandb:
  options: {--host: url}
  words: get ls
  writes: put sync sweep launch
  subcommands:
    login sync sweep agent launch pull restore artifact verify init projects: {default: service:wandb, env: {WANDB_BASE_URL: url}}
  examples: {wandb sync runs: service:wandb, wandb offline: nothing}

kaggle:
  default: service:kaggle
  words: competitions datasets download files kernels list models output pull status
  writes: create push submit version
  subcommands:
    config: {}
    datasets kernels models: {default: service:kaggle, subcommands: {init: {}}}
  examples: {kaggle datasets download acme/data: service:kaggle, kaggle config view: nothing}

dvc:
  values: -r --remote -j --jobs --cd
  reads: fetch pull
  writes: push
  subcommands:
    push pull fetch update: &dvc {default: unknown}
    get import get-url import-url list ls list-url: {operands: input, access: read}
    status gc: {default: unknown, only: -c --cloud -r --remote}
    exp: {subcommands: {push pull: *dvc}}
    remote config: {}
  examples:
    dvc push: gap
    dvc get https://a.example.com/data model.pt: a.example.com:443
    dvc remote add store https://a.example.com: nothing
    dvc status: nothing

ollama:
  reads: pull
  writes: push
  subcommands:
    pull push run: {handler: cloud.images.model, otherUrls: text}
  examples:
    ollama pull a.example.com/team/model: a.example.com:443
    ollama list: nothing

opencode:
  default: unknown
  otherUrls: text
  words: run upgrade
  subcommands:
    agent debug export import mcp models serve session stats uninstall web: {}
    auth: {subcommands: {login: {default: unknown}}}
  examples: {opencode run hi: gap, opencode session list: nothing}

