description: Maven Central and Gradle
source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - registry:maven
  - plugins.gradle.org
  - plugins-artifacts.gradle.org
  - services.gradle.org
  - downloads.gradle.org
  - search.maven.org
  - maven.google.com
  - dl.google.com
  - api.adoptium.net
