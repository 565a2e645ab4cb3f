description: Maven Central and Gradle
entries:
  - registry:maven
  - plugins.gradle.org
  - plugins-artifacts.gradle.org
  - services.gradle.org
  - downloads.gradle.org
