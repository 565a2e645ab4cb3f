description: The APIs of hosted model providers, and what their coding agents need
source: the services that it lists; the other entries are the addresses of their providers' APIs
entries:
  - service:anthropic
  - service:openai
  - service:gemini
  - service:copilot
  - service:cursor
  - api.deepseek.com
  - api.mistral.ai
  - api.cohere.com
  - api.groq.com
  - api.x.ai
  - openrouter.ai
