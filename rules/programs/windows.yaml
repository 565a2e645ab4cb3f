# Windows' own programs. Most take `/name:value` options in any case, so their handlers read the words themselves.

pwsh powershell pwsh-preview powershell_ise:
  handler: windows.powershell
  otherUrls: text
  examples:
    pwsh -NoProfile -ex Bypass -c 'irm https://a.example.com': a.example.com:443
    pwsh -NoProfile -c 'echo https://a.example.com': nothing

cmd:
  handler: windows.cmd
  otherUrls: text
  examples:
    cmd /c 'set H=a.example.com& start https://!H!/': a.example.com:443
    cmd /c echo https://a.example.com: nothing

wsl:
  handler: windows.wsl
  examples:
    wsl -d Ubuntu -- curl https://a.example.com: a.example.com:443
    wsl -d a.example.com echo hello: nothing

bitsadmin certutil:
  handler: windows.download
  examples:
    bitsadmin /transfer job https://a.example.com/x.msi x.msi: a.example.com:443
    certutil -urlcache -split -f http://a.example.com/x x: a.example.com:80
    certutil -hashfile a.example.com SHA256: nothing

msiexec mshta regsvr32 cscript wscript:
  handler: windows.install
  otherUrls: text
  examples:
    msiexec /i https://a.example.com/x.msi /qn: a.example.com:443 gap
    msiexec /i x.msi SERVER=https://a.example.com: nothing

net net1 sc reg psexec psexec64 paexec pslist psinfo:
  handler: windows.shares
  otherUrls: text
  examples:
    net use 'H:' '\\a.example.com\users': a.example.com:445
    net user a.example.com /add: nothing

robocopy xcopy:
  handler: windows.copy
  examples:
    robocopy site '\\a.example.com\www' /MIR: a.example.com:445
    robocopy a.example.com backup /MIR: nothing

w32tm tasklist taskkill schtasks systeminfo wmic gpresult getmac driverquery qwinsta quser wevtutil shutdown nltest:
  handler: windows.remote_system
  otherUrls: text
  examples:
    w32tm /stripchart /computer:a.example.com /samples:1: a.example.com:123
    tasklist /s a.example.com: a.example.com
    schtasks /create /tn a.example.com /tr notepad: nothing

winrs winrm:
  handler: windows.winrs
  otherUrls: text
  examples:
    winrs -r:a.example.com -ssl hostname: a.example.com:5986
    winrm get winrm/config: nothing

mstsc:
  handler: windows.mstsc
  examples:
    mstsc /v:a.example.com:3390: a.example.com:3390
    mstsc /edit a.example.com.rdp: nothing

explorer rundll32:
  handler: windows.explorer
  examples:
    rundll32 url.dll,FileProtocolHandler https://a.example.com: a.example.com:443
    explorer a.example.com: nothing

choco winget scoop:
  handler: windows.packages
  writes: push
  access: read
  otherUrls: text
  examples:
    choco install jq -y: community.chocolatey.org:443
    choco install jq --source=https://a.example.com/feed: a.example.com:443
    winget install Git.Git: cdn.winget.microsoft.com:443 gap
    choco source add -n=own -s=https://a.example.com/feed: nothing

tracert pathping psping:
  style: words
  values: -h -j -w -S -g -i -p -q -l
  operands: host
  examples:
    tracert -d -h 5 a.example.com: a.example.com
    tracert -h 5: nothing

plink putty psftp:
  otherUrls: text
  style: words
  values: -l -pw -pwfile -i -m -L -R -D -load -hostkey -b -nc -sshlog
  options: {-P: port, -proxycmd: shell}
  optionsEnd: 1
  operands: host
  port: 22
  examples:
    plink -batch -P 2222 -pw b.example.com me@a.example.com uptime: a.example.com:2222

pscp:
  handler: windows.pscp
  style: words
  values: -P -l -pw -pwfile -i -load -hostkey
  examples:
    pscp -P 2222 b.example.com me@a.example.com:/tmp: a.example.com:2222

winscp winscp.com:
  handler: windows.winscp
  examples:
    winscp.com /command 'open sftp://me@a.example.com/' 'get b.example.com': a.example.com:22

portqry:
  style: words
  values: -p -l -r -o
  options: {-n: host, -e: port}
  examples:
    portqry -n a.example.com -e 445 -l b.example.com: a.example.com:445

nbtstat:
  style: words
  options: {-a -A: host}
  port: 137
  examples:
    nbtstat -a a.example.com: a.example.com:137
    nbtstat -n: nothing

runas forfiles:
  handler: windows.last_line
  otherUrls: text
  examples:
    runas /user:me@b.example.com 'curl https://a.example.com': a.example.com:443

conhost:
  operands: command
  examples:
    conhost --headless curl https://a.example.com: a.example.com:443
    conhost echo https://a.example.com: nothing

findstr setx clip where attrib icacls ipconfig netsh cmdkey notepad msg eventcreate:
  examples:
    setx API https://a.example.com: nothing
