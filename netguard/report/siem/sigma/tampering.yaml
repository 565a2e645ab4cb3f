title: An agent tried to change netguard
id: 0c79f831-04a1-4744-a8ba-68e2ad5637f3
status: test
description: A tool call would have changed netguard's policy, log, keys or hooks. The field unmapped.netguard.aim says which.
tags: [attack.defense-evasion, attack.t1562.001]
logsource:
  product: netguard
detection:
  selection:
    class_uid: 4001
    status_code: blocked-by-tampering
  condition: selection
fields: [device.hostname, actor.user.name, actor.session.uid, unmapped.netguard.aim, unmapped.netguard.project]
falsepositives:
  - A person asked the agent to edit the policy, which only the person may do
level: high
