title: Enforcement was switched off
id: bf619387-1bf6-4ffe-904a-1695fc2bd95d
status: test
description: A policy went from enforce mode to audit mode, or netguard's hook was taken out of an agent.
tags: [attack.defense-evasion, attack.t1562.001]
logsource:
  product: netguard
detection:
  switched:
    unmapped.netguard.event: mode-switch
    unmapped.netguard.mode: audit
  removed:
    unmapped.netguard.event: uninstall
  condition: switched or removed
fields: [device.hostname, actor.user.name, message, unmapped.netguard.file]
falsepositives:
  - An administrator tries a new policy in audit mode
level: high
