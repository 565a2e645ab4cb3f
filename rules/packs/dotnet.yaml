description: NuGet, the PowerShell Gallery and .NET downloads
entries:
  - registry:nuget
  - registry:psgallery
  - dot.net
  - builds.dotnet.microsoft.com
