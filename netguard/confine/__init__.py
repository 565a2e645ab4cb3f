"""`netguard run`: a command in namespaces whose only way out is the proxy.

    supervisor  `outside/`: holds the policy, the log and the real network; serves sockets that were made inside
      keeper    `inside/`: makes the namespaces
        init    process 1 inside: sets them up, starts the command, and takes every process with it when it ends
          command

The namespaces are built while the supervisor loads the policy, so nothing that `sandbox` imports may be slow.
"""

from netguard.confine.sandbox import ConfinementUnavailable, Support, UnixSockets, probe

__all__ = ["ConfinementUnavailable", "Support", "UnixSockets", "probe"]
