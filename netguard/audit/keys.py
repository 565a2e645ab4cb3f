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
from netguard.state import INSTALL_UID, KEY

KEY_FILE = KEY.name


class Key:
    def __init__(self, secret: bytes, file: Path | None = None, signature: tuple[int, ...] | None = None) -> None:
        self._secret = secret
        self._file, self._signature = file and str(file), signature
        self._digester = hmac.new(secret, digestmod="sha256")
        self.id = hashlib.sha256(hmac.digest(secret, b"key id", "sha256")).hexdigest()[:8]
        # The log shows digests of text that the agent chooses. Under the same key, those would be seals on demand.
        # No text encodes to the byte 0xff, so no digest gives this key away.
        self._sealer = hashlib.blake2b(key=hmac.digest(secret, b"\xffchain", "sha256"), digest_size=16)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        """For a process that helps to verify. The hashes cannot be pickled."""
        return Key, (self._secret,)

    def seal(self, content: bytes) -> bytes:
        sealer = self._sealer.copy()
        sealer.update(content)
        return sealer.hexdigest().encode()

    def digest(self, text: str) -> str:
        """Lets records be joined on a URL or command without disclosing it."""
        digester = self._digester.copy()
        digester.update(text.encode(errors="surrogatepass"))
        return f"hmac-sha256:{digester.hexdigest()[:32]}"

    def is_current(self) -> bool:
        """False once its file is gone or replaced: nobody could verify what it sealed from then on."""
        return self._file is None or paths.signature(self._file) == self._signature

    def is_newer_than(self, moment_ns: int) -> bool:
        return self._file is not None and os.stat(self._file).st_mtime_ns > moment_ns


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
    signature = paths.signature(file)
    if not (stored := file.read_bytes().removeprefix(codecs.BOM_UTF8).strip()):
        raise AuditUnavailable(f"{file} is empty; restore it, or remove it to get a new key")
    return Key(stored, file, signature)


def install_uid(state: Path) -> str:
    return (
        paths.read_or_create(INSTALL_UID.inside(state), f"{uuid.uuid4()}\n".encode()).decode(errors="replace").strip()
    )
