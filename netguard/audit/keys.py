"""The secret behind digests, and this installation's identity."""

import hashlib
import hmac
import os
import uuid
from collections.abc import Mapping
from pathlib import Path

from netguard import paths
from netguard.errors import AuditUnavailable
from netguard.policy.schema.log import HmacKey

KEY_FILE = "hmac.key"


class Key:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self.id = hashlib.sha256(self.mac(b"key id")).hexdigest()[:8]

    def mac(self, content: bytes) -> bytes:
        return hmac.digest(self._secret, content, "sha256")

    def digest(self, text: str) -> str:
        """Lets records be joined on a URL or command without disclosing it."""
        return f"hmac-sha256:{self.mac(text.encode(errors='surrogatepass'))[:16].hex()}"


def load_key(settings: HmacKey, state: Path, env: Mapping[str, str]) -> Key:
    if settings.source == "ephemeral":
        return Key(os.urandom(32))
    if settings.source == "literal":
        return Key((settings.value or "").encode())
    if settings.source == "env":
        if not (secret := env.get(settings.variable)):
            raise AuditUnavailable(f"`hmacKey` names the variable {settings.variable}, which is not set")
        return Key(os.fsencode(secret))
    stored = paths.read_or_create(state / KEY_FILE, f"{os.urandom(32).hex()}\n".encode()).strip()
    if not stored:
        raise AuditUnavailable(f"{state / KEY_FILE} is empty; restore it, or remove it to get a new key")
    return Key(stored)


def install_uid(state: Path) -> str:
    return paths.read_or_create(state / "install-uid", f"{uuid.uuid4()}\n".encode()).decode(errors="replace").strip()
