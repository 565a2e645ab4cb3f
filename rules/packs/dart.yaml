description: The packages and SDKs of Dart
source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - pub.dev
  - pub.dartlang.org
  - storage.googleapis.com/pub-packages
  - storage.googleapis.com/dart-archive
