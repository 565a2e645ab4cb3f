# Grants for '/var/tmp/shop/state/policy.yaml'. `netguard allow` and `netguard remove` write this file.
allow:
- {"host": "granted.example.org", "project": "/var/tmp/shop/app"}
