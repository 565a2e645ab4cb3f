# .NET and COM types, by the last part of their names. `*` is an object whose type is not known.
#
# A call lists a word for each argument in turn: a role (as in pwsh.yaml), `skip`, or `.Name` to keep it in a property.
# `role=Name` takes the role's value from a property instead, and `>Type` is the type of the result.
# `holds` gives the types of the objects that a new one starts with.
# Further roles: input, changed, removed, appended and content (files); program, arguments and line (a process); code; template;
# peer (a host, if a port follows); directory (an LDAP path).

WebClient:
  proxies: true
  calls:
    new: skip
    ? DownloadString DownloadStringAsync DownloadStringTaskAsync DownloadData DownloadDataAsync DownloadDataTaskAsync
      OpenRead OpenReadAsync OpenReadTaskAsync OpenWrite OpenWriteAsync OpenWriteTaskAsync UploadString
      UploadStringAsync UploadStringTaskAsync UploadData UploadDataAsync UploadDataTaskAsync UploadFile UploadFileAsync
      UploadFileTaskAsync UploadValues UploadValuesAsync UploadValuesTaskAsync
    : url proxy=Proxy
    DownloadFile DownloadFileAsync DownloadFileTaskAsync: url output proxy=Proxy
  examples:
    (New-Object Net.WebClient).UploadString('https://a.example.com', 'https://b.example.com'): a.example.com:443

HttpClient:
  proxies: true
  calls:
    new: .Proxy
    ? GetAsync GetStringAsync GetStreamAsync GetByteArrayAsync PostAsync PutAsync PatchAsync DeleteAsync Send SendAsync
    : url proxy=Proxy
  examples:
    "[Net.Http.HttpClient]::new().PostAsync('https://a.example.com', 'https://b.example.com')": a.example.com:443

HttpRequestMessage:
  calls: {new: skip .RequestUri}
  examples:
    "[HttpClient]::new().Send([HttpRequestMessage]::new('GET', 'https://a.example.com'))": a.example.com:443
    "[HttpRequestMessage]::new('GET', 'https://a.example.com')": nothing

WebProxy IPEndPoint DnsEndPoint LdapDirectoryIdentifier:
  calls: {new: .Address .Port}
  examples:
    "[Net.Sockets.TcpClient]::new().Connect([Net.DnsEndPoint]::new('a.example.com', 81))": a.example.com:81
    "[Net.WebProxy]::new('http://a.example.com:3128')": nothing

WebRequest HttpWebRequest FtpWebRequest:
  proxies: true
  calls:
    Create CreateHttp CreateDefault: .RequestUri >WebRequest
    ? GetResponse GetResponseAsync BeginGetResponse GetRequestStream GetRequestStreamAsync BeginGetRequestStream
    : url=RequestUri proxy=Proxy
  examples:
    "[Net.WebRequest]::Create('ftp://a.example.com/x').GetResponse()": a.example.com:21
    "[Net.WebRequest]::Create('https://a.example.com').Method": nothing

ClientWebSocket:
  calls: {ConnectAsync: url}
  examples:
    "[Net.WebSockets.ClientWebSocket]::new().ConnectAsync('wss://a.example.com', $t)": a.example.com:443
    "[Net.WebSockets.ClientWebSocket]::new().Options.AddSubProtocol('a.example.com')": nothing

TcpClient UdpClient:
  holds: {Client: Socket}
  calls:
    new: peer port
    Connect ConnectAsync BeginConnect: host port
    Send SendAsync BeginSend: skip skip host port
  examples:
    (New-Object Net.Sockets.UdpClient).Send($bytes, 3, 'a.example.com', 514): a.example.com:514
    New-Object Net.Sockets.UdpClient 5000: nothing

Socket:
  calls:
    Connect ConnectAsync BeginConnect: host port
    SendTo SendToAsync: skip host
  examples:
    "[Net.Sockets.Socket]::new('Stream', 'Tcp').Connect('a.example.com', 81)": a.example.com:81
    "[Net.Sockets.Socket]::new('Stream', 'Tcp').Bind('a.example.com')": nothing

Dns Ping:
  calls:
    GetHostAddresses GetHostEntry GetHostByName Resolve: .Address name=Address >IPHostEntry
    ? GetHostAddressesAsync GetHostEntryAsync GetHostByAddress BeginGetHostAddresses BeginGetHostEntry Send SendAsync
      SendPingAsync
    : name
  examples:
    "[Net.Dns]::GetHostEntry('a.example.com')": a.example.com
    "[Net.Dns]::GetHostName()": nothing

SmtpClient:
  port: 25
  calls:
    new: .Host .Port
    Send SendAsync SendMailAsync: host=Host port=Port
    Connect ConnectAsync: host port
  examples:
    "[Net.Mail.SmtpClient]::new('a.example.com', 587).Send('x@b.example.com', 'y', 's', 't')": a.example.com:587

SqlConnection OdbcConnection OleDbConnection:
  port: 1433
  calls: {new: .ConnectionString, Open OpenAsync: connection=ConnectionString}
  examples:
    "[Data.SqlClient.SqlConnection]::new('Server=a.example.com;User=me@b.example.com').Open()": a.example.com:1433

NpgsqlConnection:
  port: 5432
  calls: {new: .ConnectionString, Open OpenAsync: connection=ConnectionString}
  examples:
    "[Npgsql.NpgsqlConnection]::new('Host=a.example.com;Database=b.example.com').Open()": a.example.com:5432

MySqlConnection:
  port: 3306
  calls: {new: .ConnectionString, Open OpenAsync: connection=ConnectionString}
  examples:
    "[MySqlConnection]::new('Server=a.example.com;Port=3307;Uid=b.example.com').Open()": a.example.com:3307

DirectoryEntry adsi:
  calls: {new: directory}
  examples:
    "[adsi]'LDAP://a.example.com/DC=b'": a.example.com:389
    "[adsi]'LDAP://CN=a.example.com,DC=b'": nothing

LdapConnection:
  port: 389
  calls: {new: host}
  examples:
    "[LdapConnection]::new('a.example.com', 'me@b.example.com')": a.example.com:389

RegistryKey:
  calls: {OpenRemoteBaseKey: skip host}
  examples:
    "[Microsoft.Win32.RegistryKey]::OpenRemoteBaseKey('LocalMachine', 'a.example.com')": a.example.com
    "[Microsoft.Win32.RegistryKey]::OpenBaseKey('LocalMachine', 'a.example.com')": nothing

PrincipalContext ServiceController EventLog:
  calls: {new: skip host}
  examples:
    "[ServiceController]::new('b.example.com', 'a.example.com').Status": a.example.com

XMLHTTP ServerXMLHTTP WinHttpRequest:
  calls: {open: skip url, SetProxy: skip proxy}
  examples:
    (New-Object -Com WinHttp.WinHttpRequest.5.1).Open('GET', 'https://a.example.com'): a.example.com:443
    (New-Object -Com MSXML2.XMLHTTP).setRequestHeader('Referer', 'https://a.example.com'): nothing

Application Shell Network:
  calls:
    Navigate Navigate2: url
    Run Exec: line
    Open ShellExecute: program arguments
    MapNetworkDrive: skip path
  scheme: http
  examples:
    (New-Object -Com InternetExplorer.Application).Navigate('https://a.example.com'): a.example.com:443
    (New-Object -Com WScript.Shell).Popup('https://a.example.com'): nothing

XmlDocument xml XmlReader XmlTextReader XDocument XElement XPathDocument DOMDocument XslCompiledTransform:
  calls: {new Load Create: mention}
  examples:
    (New-Object xml).Load('https://a.example.com/feed'): a.example.com:443
    (New-Object xml).CreateElement('a', 'https://a.example.com/ns'): nothing

ProcessStartInfo:
  holds: {ArgumentList: List}
  calls: {new: .FileName .Arguments}
  examples:
    "[Process]::Start([ProcessStartInfo]::new('curl', 'https://a.example.com'))": a.example.com:443
    "[ProcessStartInfo]::new('curl', 'https://a.example.com')": nothing

Process:
  holds: {StartInfo: ProcessStartInfo}
  calls: {Start: program arguments program=StartInfo}
  examples:
    "[Diagnostics.Process]::Start('https://a.example.com')": a.example.com:443
    "[Diagnostics.Process]::Start('findstr', 'https://a.example.com x')": nothing

PowerShell:
  calls: {Create: ">PowerShell"}
  examples:
    "[powershell]::Create().AddScript('irm https://a.example.com').Invoke()": a.example.com:443
    "[powershell]::Create().AddScript('echo https://a.example.com').Invoke()": nothing

File Directory StreamReader FileStream:
  calls:
    ReadAllText ReadAllLines ReadLines: input
    new ReadAllBytes Exists Open OpenRead OpenText GetFiles GetDirectories EnumerateFiles: path
    WriteAllText WriteAllLines WriteAllBytes: output content
    AppendAllText AppendAllLines: appended content
    Create CreateText OpenWrite CreateDirectory: changed
    Delete: removed
    Move Replace: removed changed
    Copy: path changed
  examples:
    "[IO.File]::WriteAllText('\\\\a.example.com\\s\\x', 'https://b.example.com')": a.example.com:445

StreamWriter:
  calls: {new: changed}
  examples:
    "[IO.StreamWriter]::new('\\\\a.example.com\\s\\x').Write('https://b.example.com')": a.example.com:445

"*":
  calls:
    ? DownloadString DownloadStringTaskAsync DownloadData UploadString UploadData UploadFile UploadValues
      GetStringAsync GetStreamAsync GetByteArrayAsync PostAsync PutAsync PatchAsync
    : url
    DownloadFile DownloadFileAsync DownloadFileTaskAsync: url output
    GoToUrl Get Post: mention
    Connect ConnectAsync: peer port
    ExpandString: template
    InvokeScript NewScriptBlock AddScript: code
  examples:
    $client.DownloadString('https://a.example.com'): a.example.com:443
    $list.Add('https://a.example.com'): nothing
