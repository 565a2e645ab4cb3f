description: Hosts where anyone can open an account and receive data, with what can be sent there
hosts:
  github.com: a push to anyone's repository
  api.github.com: a gist, an issue or a file in anyone's repository
  uploads.github.com: a release file in anyone's repository
  ghcr.io: an image in anyone's account
  '*.pkg.github.com': a package in anyone's account
  lfs.github.com: a large file in anyone's repository
  github-cloud.s3.amazonaws.com: a large file in anyone's repository
  gitlab.com: a push or a snippet in anyone's project
  registry.gitlab.com: an image in anyone's project
  bitbucket.org: a push to anyone's repository
  codeberg.org: a push to anyone's repository
  huggingface.co: a model or data set in anyone's account
  hf.co: a model or data set in anyone's account
  gcr.io: an image in anyone's project
  quay.io: an image in anyone's account
  public.ecr.aws: an image in anyone's account
  '*-docker.pkg.dev': an image in anyone's project
  jsr.io: a package in anyone's scope
  hex.pm: a package in anyone's account
  hackage.haskell.org: a package in anyone's account
  pub.dev: a package in anyone's account
  plugins.gradle.org: a plugin in anyone's account
  storage.googleapis.com: a file in anyone's bucket
  s3.amazonaws.com: a file in anyone's bucket
  www.googleapis.com: a file in anyone's Drive or bucket
  registry:npm: a package in anyone's account
  registry:pypi-upload: a package in anyone's account
  registry:crates: a crate in anyone's account
  registry:rubygems: a gem in anyone's account
  registry:nuget: a package in anyone's account
  registry:psgallery: a module in anyone's account
  registry:docker: an image in anyone's account
  service:aws: a file in anyone's bucket
  service:gcp: a file in anyone's bucket
  service:azure: a file in anyone's storage account
  service:backblaze: a file in anyone's bucket
  service:dropbox: a file in anyone's account
  service:google-drive: a file in anyone's Drive
  service:onedrive: a file in anyone's account
