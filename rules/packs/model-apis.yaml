description: The APIs of hosted model providers
entries:
  - api.anthropic.com
  - api.openai.com
  - api.deepseek.com
  - generativelanguage.googleapis.com
  - api.mistral.ai
  - api.cohere.com
  - api.groq.com
  - api.x.ai
  - openrouter.ai
