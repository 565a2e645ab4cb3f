description: NuGet, the PowerShell Gallery and .NET downloads
source: GitHub's allowlist for build tools, https://docs.github.com/copilot/reference/copilot-allowlist-reference
entries:
  - registry:nuget
  - registry:psgallery
  - dot.net
  - builds.dotnet.microsoft.com
  - dist.nuget.org
  - 'azuresearch-{usnc,ussc}.nuget.org'
  - dotnet.microsoft.com
  - ci.dot.net
  - download.visualstudio.microsoft.com
