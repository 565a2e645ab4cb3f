"""The secret behind digests, and this installation's identity."""

import codecs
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
        self.id = hashlib.sha256(hmac.digest(secret, b"key id", "sha256")).hexdigest()[:8]
        # The log shows digests of text that the agent chooses. Under the same key, those would be seals on demand.
        # No text encodes to the byte 0xff, so no digest gives this key away.
        self._sealer = hashlib.blake2b(key=hmac.digest(secret, b"\xffchain", "sha256"), digest_size=16)

    def seal(self, content: bytes) -> bytes:
        sealer = self._sealer.copy()
        sealer.update(content)
        return sealer.hexdigest().encode()

    def digest(self, text: str) -> str:
        """Lets records be joined on a URL or command without disclosing it."""
        mac = hmac.digest(self._secret, text.encode(errors="surrogatepass"), "sha256")
        return f"hmac-sha256:{mac[:16].hex()}"


def load_key(settings: HmacKey, state: Path, env: Mapping[str, str], *, create: bool = True) -> Key:
    """The lasting key. With `source: ephemeral` that is the key file, and it serves the chain alone."""
    if settings.source == "literal":
        return Key((settings.value or "").encode())
    if settings.source == "env":
        if not (secret := env.get(settings.variable)):
            raise AuditUnavailable(f"`hmacKey` names the variable {settings.variable}, which is not set")
        return Key(os.fsencode(secret))
    if create:
        paths.read_or_create(state / KEY_FILE, f"{os.urandom(32).hex()}\n".encode())
    return read_key(state / KEY_FILE)


def read_key(file: Path) -> Key:
    if not (stored := file.read_bytes().removeprefix(codecs.BOM_UTF8).strip()):
        raise AuditUnavailable(f"{file} is empty; restore it, or remove it to get a new key")
    return Key(stored)


def install_uid(state: Path) -> str:
    return paths.read_or_create(state / "install-uid", f"{uuid.uuid4()}\n".encode()).decode(errors="replace").strip()
