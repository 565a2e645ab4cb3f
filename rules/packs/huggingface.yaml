description: The Hugging Face hub and its downloads
entries:
  - huggingface.co
  - hf.co
  - cdn-lfs.hf.co
  - cdn-lfs-us-1.hf.co
  - cdn-lfs-eu-1.hf.co
  - cas-bridge.xethub.hf.co
  - cas-server.xethub.hf.co
  - transfer.xethub.hf.co
