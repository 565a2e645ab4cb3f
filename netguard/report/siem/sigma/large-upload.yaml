title: A large upload to a new host
id: 7e653093-16b5-4ecf-85af-3cfe7dbf1cc8
status: test
description: One connection sent 10 MB or more to a host that this installation first saw within the last day.
tags: [attack.exfiltration, attack.t1048]
logsource:
  product: netguard
detection:
  selection:
    class_uid: 4001
    activity_id: 2
    unmapped.netguard.new_host: true
    traffic.bytes_out|gte: 10000000
  condition: selection
fields: [device.hostname, unmapped.netguard.destination, traffic.bytes_out, unmapped.netguard.program]
falsepositives:
  - The first push to a new repository or registry
  - Any large upload on an installation's first day, when every host is new
level: medium
