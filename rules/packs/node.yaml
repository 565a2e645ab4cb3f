description: The npm registry, JSR and Node.js downloads
entries:
  - registry:npm
  - nodejs.org
  - jsr.io
  - npm.jsr.io
