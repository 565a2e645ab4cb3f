"""The one table of what netguard keeps in its state folder. No agent may change any of it."""

from pathlib import Path
from typing import NamedTuple


class StateFile(NamedTuple):
    """A file or a folder. Names that begin with `name`, such as a rotated log's, count as part of it."""

    name: str
    what: str  # as a refusal names it
    hidden: bool  # it holds secrets, the policy or what was logged, so a confined command may not read it either

    def inside(self, folder: Path) -> Path:
        return folder / self.name


POLICY = StateFile("policy.yaml", "netguard's policy", hidden=True)  # here only where NETGUARD_HOME is set
POLICIES_SEEN = StateFile("seen", "netguard's memory of its policy", hidden=False)
GRANTS = StateFile("grants", "netguard's grants", hidden=True)
TRUSTED = StateFile("trusted", "netguard's list of trusted projects", hidden=False)
REGISTRIES = StateFile("registries.json", "the registries that netguard has learned", hidden=False)
SPOOL = StateFile("decisions.ocsf.jsonl", "netguard's log", hidden=True)
KEY = StateFile("hmac.key", "netguard's key", hidden=True)
INSTALL_UID = StateFile("install-uid", "netguard's state", hidden=False)
ALERTS = StateFile("alerts.sqlite", "netguard's state", hidden=True)
VISITS = StateFile("visits", "netguard's state", hidden=True)
CHAIN_HEADS = StateFile("heads", "netguard's log", hidden=False)
ROLLUPS = StateFile("rollups", "netguard's summaries of its log", hidden=True)
RESIDENT = StateFile("resident", "netguard's resident process", hidden=False)
APPROVALS = StateFile("approvals", "netguard's approvals", hidden=True)
SIGNING_KEY = StateFile("signing.key", "netguard's key", hidden=True)
SIGNING_PUBLIC_KEY = StateFile("signing.pub", "netguard's key", hidden=False)
EVENTS = StateFile("events.ocsf.jsonl", "netguard's log", hidden=True)
RUN_NOTE = StateFile("run-note", "netguard's state", hidden=False)
INSTALLS = StateFile("installs", "netguard's notes of the settings that it changed", hidden=False)

ALL = tuple(value for value in list(globals().values()) if isinstance(value, StateFile))
