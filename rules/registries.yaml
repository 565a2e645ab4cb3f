# The hosts of each package manager's default registry. An empty list is learned from the installed tool.
pypi: []
pypi-upload: []
npm: []
apt: []
conda: []
crates: [index.crates.io, static.crates.io, crates.io]
go: [proxy.golang.org, sum.golang.org]
rubygems: [rubygems.org, index.rubygems.org]
maven: [repo.maven.apache.org, repo1.maven.org]
nuget: [api.nuget.org, globalcdn.nuget.org, www.nuget.org]
psgallery: [www.powershellgallery.com, cdn.powershellgallery.com]
docker:
  - registry-1.docker.io
  - auth.docker.io
  - docker.io
  - index.docker.io
  - production.cloudflare.docker.com
  - production.cloudfront.docker.com
  - docker-images-prod.6aa30f8b08e16409b46e0173d6de2f56.r2.cloudflarestorage.com
