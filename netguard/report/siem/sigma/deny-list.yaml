title: An agent tried a denied destination
id: 6a6e8f21-5dd0-44a3-8e30-1e86d2636547
status: test
description: A call named a destination on the deny list. With disposition_id 17, audit mode let it through.
tags: [attack.exfiltration, attack.t1567]
logsource:
  product: netguard
detection:
  selection:
    class_uid: 4001
    status_code: blocked-by-denylist
  checked_again:
    unmapped.netguard.precheck|exists: true
  condition: selection and not checked_again
fields: [device.hostname, unmapped.netguard.destination, unmapped.netguard.command, firewall_rule.uid, disposition]
falsepositives:
  - A tool's own telemetry, where the deny list covers it
level: medium
