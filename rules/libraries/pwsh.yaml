# PowerShell cmdlets that may reach the network. A key lists names and aliases; one with `*` is tried in file order.
#
# positional, switches, values: parameters, where `Name|Alias` is one. `others: switch` makes any unlisted one a switch.
# roles: url, proxy, host, port, name (looked up, so no port), source (a URL, a share or a local name), connection
#   (a connection string), path (may be a share), output (a file written), script, block, service (see `services`),
#   mention (counts if it is a URL or a share). `rest` is the role of every other argument; a `session` may be a host.
#   foreign (code in another language), repository (a name given by `registers`, with a `source` or a `kept` place).
# variables: the role of a variable, where no parameter has it.
# ports, portsByParameter: the port that a switch or a parameter selects. piped: the parameter that the pipeline fills.
# default: where it connects when nothing says. proxies: it obeys the proxy variables.
# aliases: those that lead to a function of the full name, if a script defines one.
# silent: it has no output.

Invoke-WebRequest Invoke-RestMethod iwr irm:
  aliases: {iwr: Invoke-WebRequest, irm: Invoke-RestMethod}
  positional: Uri|Url
  roles: {Uri: url, Proxy: proxy, OutFile: output, InFile: path}
  values: >-
    Method Body Headers ContentType UserAgent WebSession SessionVariable|SV Form Token Authentication Certificate
    CertificateThumbprint CustomMethod|CM TimeoutSec ConnectionTimeoutSeconds OperationTimeoutSeconds HttpVersion
    MaximumRedirection MaximumRetryCount MaximumFollowRelLink|ML RetryIntervalSec SslProtocol TransferEncoding
    ProxyCredential ResponseHeadersVariable|RHV StatusCodeVariable UnixSocket
  switches: UseBasicParsing UseDefaultCredentials NoProxy ProxyUseDefaultCredentials SkipCertificateCheck
  others: switch
  piped: Body
  scheme: http
  proxies: true
  examples:
    iwr -Me Post https://a.example.com -Body https://b.example.com: a.example.com:443
    irm a.example.com -Proxy http://p.example.com:3128: a.example.com:80 p.example.com:3128

New-WebServiceProxy:
  positional: Uri Class Namespace
  roles: {Uri: source}
  switches: UseDefaultCredential
  examples:
    New-WebServiceProxy https://a.example.com/s?wsdl -Namespace b.example.com: a.example.com:443

Start-BitsTransfer Add-BitsFile:
  positional: Source Destination
  roles: {Source: source, Destination: output, ProxyList: proxy}
  switches: Asynchronous Suspended Dynamic
  piped: Source
  examples:
    Start-BitsTransfer https://a.example.com/x x -Description https://b.example.com: a.example.com:443

Send-MailMessage:
  positional: To Subject Body SmtpServer
  roles: {SmtpServer|ComputerName: host, Port: port, Attachments: path}
  switches: UseSsl BodyAsHtml|BAH
  port: 25
  variables: {PSEmailServer: host}
  examples:
    Send-MailMessage -To x@b.example.com -SmtpServer a.example.com: a.example.com:25

Test-NetConnection tnc:
  positional: ComputerName CommonTCPPort
  roles: {ComputerName|RemoteAddress|cn: host, Port|RemotePort: port, CommonTCPPort: service}
  services: {http: 80, rdp: 3389, smb: 445, winrm: 5985}
  switches: TraceRoute DiagnoseRouting
  piped: ComputerName
  default: http://internetbeacon.msedge.net
  examples:
    tnc a.example.com SMB -ConstrainSourceAddress b.example.com: a.example.com:445

Test-Connection:
  positional: TargetName
  roles: {TargetName|ComputerName|Destination|IPAddress|cn: host, TcpPort: port}
  switches: Quiet Ping IPv4 IPv6 Traceroute ResolveDestination Repeat|Continuous DontFragment MtuSize Detailed
  piped: TargetName
  examples:
    Test-Connection -Quiet a.example.com -Source b.example.com: a.example.com

Resolve-DnsName:
  positional: Name Type
  roles: {Name: name, Server: host}
  values: Type
  others: switch
  piped: Name
  port: 53
  examples:
    Resolve-DnsName a.example.com MX -Server b.example.com: a.example.com b.example.com:53
    Get-Help Resolve-DnsName: nothing

New-PSSession nsn Enter-PSSession etsn Connect-PSSession cnsn Get-PSSession gsn Receive-PSSession rcsn:
  positional: ComputerName
  roles:
    ComputerName|cn HostName SSHConnection: host
    ConnectionUri|URI|CU: url
    Port: port
  ports: {UseSSL: 5986}
  switches: SSHTransport EnableNetworkAccess AllowRedirection RunAsAdministrator
  portsByParameter: {HostName: 22, SSHConnection: 22}
  piped: ComputerName
  port: 5985
  examples:
    New-PSSession a.example.com -Name b.example.com: a.example.com:5985
    Enter-PSSession -HostName me@a.example.com: a.example.com:22

Invoke-Command icm:
  like: New-PSSession
  positional: ComputerName ScriptBlock
  roles:
    ComputerName|cn HostName SSHConnection: host
    ConnectionUri|URI|CU: url
    Port: port
    FilePath: script
    ScriptBlock|Command: block
  values: ArgumentList|Args Session
  switches: SSHTransport EnableNetworkAccess AllowRedirection NoNewScope HideComputerName InDisconnectedSession
  piped: InputObject
  examples:
    icm a.example.com { hostname } -UseSSL: a.example.com:5986
    icm { $args } -ArgumentList a.example.com: nothing

Start-Job sajb Start-ThreadJob Register-ScheduledJob Measure-Command Trace-Command:
  positional: ScriptBlock
  roles: {ScriptBlock|Expression|Command: block, FilePath: script}
  values: ArgumentList|Args
  examples:
    Start-Job { irm $args[0] } -ArgumentList https://a.example.com: a.example.com:443
    Start-Job { $args[0] } -ArgumentList https://a.example.com: nothing

New-CimSession Test-WSMan Connect-WSMan:
  positional: ComputerName
  roles: {ComputerName|cn|ServerName: host, ConnectionURI: url, Port: port}
  ports: {UseSSL: 5986}
  switches: SkipTestConnection
  piped: ComputerName
  port: 5985
  examples:
    Test-WSMan a.example.com -ApplicationName b.example.com: a.example.com:5985

"*-CimInstance Invoke-CimMethod Get-CimClass *-WSManInstance Invoke-WSManAction gcim icim":
  roles: {ComputerName|cn|ServerName: host, CimSession: session, Port: port}
  ports: {UseSSL: 5986}
  port: 5985
  examples:
    Get-CimInstance Win32_BIOS -ComputerName a.example.com -Filter b.example.com: a.example.com:5985

Add-Computer:
  positional: DomainName
  roles: {DomainName|DN|Domain ComputerName Server|DC: host}
  switches: Restart Unsecure
  examples:
    Add-Computer -Restart a.example.com -OUPath b.example.com: a.example.com

Restart-Computer Stop-Computer:
  positional: ComputerName
  roles: {ComputerName|cn: host}
  piped: ComputerName
  examples:
    Restart-Computer a.example.com -Credential me@b.example.com: a.example.com

New-PSDrive ndr New-SmbMapping New-SmbGlobalMapping Add-Printer:
  positional: Name PSProvider Root
  roles: {Root RemotePath ConnectionName: source, PSProvider: source}
  switches: Persist
  examples:
    New-SmbMapping 'Z:' \\a.example.com\s -UserName b.example.com: a.example.com:445

? Install-Module Install-Script Install-PSResource Update-Module Update-Script Update-PSResource Save-Module Save-Script
  Save-PSResource Find-Module Find-Script Find-PSResource Find-Command Find-DscResource Find-RoleCapability
  Publish-Module Publish-Script Publish-PSResource inmo fimo upmo pumo isres udres fdres pbres
: roles: {Repository: repository, Proxy: url}
  scheme: http
  default: registry:psgallery
  examples:
    Install-Module a.example.com: registry:psgallery

Install-Package Find-Package Save-Package Install-PackageProvider Find-PackageProvider:
  roles: {Source: repository, Proxy: url}
  default: registry:nuget
  examples:
    Install-Package b.example.com -Source https://a.example.com/v2: a.example.com:443

Register-PSRepository Set-PSRepository Register-PackageSource Set-PackageSource:
  positional: Name SourceLocation
  roles: {SourceLocation|Location ScriptSourceLocation: source, Name: registers, Proxy: url}
  switches: Default Trusted
  examples:
    Register-PSRepository b.example.com https://a.example.com/v2: a.example.com:443

Register-PSResourceRepository Set-PSResourceRepository:
  positional: Name Uri
  roles: {Name: registers, Uri: kept}
  switches: Trusted PSGallery
  examples:
    Register-PSResourceRepository own https://a.example.com/v3; Find-PSResource x -Repository own: a.example.com:443
    Register-PSResourceRepository own https://a.example.com/v3: nothing

Add-Type:
  positional: TypeDefinition
  silent: true
  roles: {TypeDefinition: foreign, Path|LiteralPath: path}
  examples:
    Add-Type 'class A { void F() { new WebClient().DownloadString("https://a.example.com"); } }': a.example.com:443
    Add-Type 'class A { const string U = "https://a.example.com"; }': nothing

Update-Help Save-Help:
  roles: {SourcePath: source}
  default: unknown
  examples:
    Update-Help: gap
    Update-Help -SourcePath ./help: nothing

"*-Sqlcmd *-Sql* *-Dba*":
  positional: Query
  roles: {ServerInstance|SqlInstance ConnectionString: connection, InputFile: path}
  switches: TrustServerCertificate
  port: 1433
  examples:
    Invoke-Sqlcmd -ServerInstance 'a.example.com,1444' -Query 'select 1 -- https://b.example.com': a.example.com:1444

New-SSHSession New-SFTPSession Get-SCPItem Set-SCPItem Get-SCPFile Set-SCPFile:
  positional: ComputerName
  roles: {ComputerName|HostName|Server: host, Port: port}
  switches: AcceptKey
  port: 22
  examples:
    New-SSHSession a.example.com -KeyFile b.example.com: a.example.com:22

Connect-VIServer:
  positional: Server
  roles: {Server: host, Port: port}
  port: 443
  examples:
    Connect-VIServer a.example.com -User me@b.example.com: a.example.com:443

Connect-AzAccount Login-AzAccount Add-AzAccount Connect-MgGraph Connect-AzureAD Connect-ExchangeOnline Connect-MicrosoftTeams:
  default: https://login.microsoftonline.com
  examples:
    Connect-AzAccount -Tenant a.example.com: login.microsoftonline.com:443

Add-AppxPackage Add-AppPackage:
  positional: Path
  roles: {Path: source}
  switches: AppInstallerFile
  examples:
    Add-AppxPackage https://a.example.com/x.msix: a.example.com:443
    Add-AppxPackage a.example.com.msix: nothing

Export-Csv epcsv Export-Clixml Start-Transcript Set-Acl:
  positional: Path
  roles: {Path|LiteralPath: output}
  switches: NoTypeInformation|NTI Append NoClobber UseCulture
  examples:
    Export-Csv \\a.example.com\s\x.csv -InputObject https://b.example.com: a.example.com:445

Compress-Archive:
  positional: Path DestinationPath
  roles: {Path|LiteralPath: path, DestinationPath: output}
  switches: Update
  examples:
    Compress-Archive b.example.com \\a.example.com\s\x.zip: a.example.com:445

? Test-Path Get-Acl Get-FileHash Import-Clixml Unblock-File Get-AuthenticodeSignature Mount-DiskImage
  Import-Certificate Import-PfxCertificate *-ItemProperty *-ItemPropertyValue gp sp rp
: positional: Path
  roles: {Path|LiteralPath|FilePath|ImagePath: path}
  piped: Path
  examples:
    Test-Path \\a.example.com\s: a.example.com:445
    Set-ItemProperty HKCU:\x Proxy \\a.example.com\s: nothing

Select-Xml:
  positional: XPath Path
  roles: {Path|LiteralPath: path}
  examples:
    Select-Xml https://b.example.com \\a.example.com\s\x.log: a.example.com:445

# These only show, convert or store what they are given, unless they are pointed at another computer.
? Write-* Format-* Out-* ConvertTo-* ConvertFrom-* Compare-* Measure-* Read-Host Get-Help Get-Member Get-Credential
  *-Clipboard *-Variable Add-History Test-Json *-ModuleManifest *-ScriptFileInfo New-SelfSignedCertificate
  *-PSResourceRepository New-PSSessionOption *-ScheduledTask* *-Service *-Process *-Event* *-WinEvent *-Net* *-Dns*
  *-WebConfiguration* *-Website *-WebBinding *-WebApplication *-WebAppPool
  *-IIS* *-Local* *-Secret* *-PSReadLine* *-MpPreference *-WinHttpProxy *-VpnConnection *-SmbShare *-Wmi*
  *-Module *-Job *-AD* New-BurntToastNotification Invoke-Pester Invoke-ScriptAnalyzer gwmi gsv gps ps kill gm scb diff
  *-TypeData *-FormatData Show-* *-History *-Alias *-PSBreakpoint *-PSSessionConfiguration*
  *-ArgumentCompleter *-CmsMessage *-MarkdownOption *-Certificate *-PfxCertificate *-Hotfix *-Counter Update-List
  compare cls clear help man Should Describe Context It BeforeAll AfterAll BeforeEach AfterEach Mock
: roles: {ComputerName|cn Server: host, CimSession: session}
  examples:
    Get-Service -ComputerName a.example.com: a.example.com
    Out-GridView -Title https://a.example.com: nothing

"*":
  roles:
    ComputerName|cn Server SmtpServer DomainController: host
    CimSession: session
    Uri|Url ConnectionUri: source
    ServerInstance ConnectionString: connection
    Port: port
  rest: mention
  examples:
    Connect-PnPOnline -Url https://a.example.com: a.example.com:443
    Get-Widget -Name a.example.com: nothing
