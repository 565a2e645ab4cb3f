description: The Hugging Face hub and its downloads
source: https://huggingface.co/docs/hub/models-downloading
entries:
  - '**.huggingface.co'
  - '**.hf.co'
