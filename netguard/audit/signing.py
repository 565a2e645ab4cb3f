"""Ed25519 signatures on checkpoints. Unlike a seal, a signature is checked with a key that cannot forge one.

    ..."signer":"<key's id>","signature":"<base64>","chain":{...

It is taken over the line's bytes up to `,"signature"`, so it also covers the time, the machine and the mode.
"""

import base64
import binascii
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from netguard import paths
from netguard.audit.chain import CLOSING
from netguard.audit.segments import BOM
from netguard.errors import AuditUnavailable, NetguardError
from netguard.state import SIGNING_KEY, SIGNING_PUBLIC_KEY

_SIGNATURE = b',"signature":"'
# The DER that precedes an Ed25519 key (RFC 8410). cryptography's own writer takes three times as long to import.
_KEY_INFO = bytes.fromhex("302a300506032b6570032100")


class Signer:
    def __init__(self, state: Path) -> None:
        """Makes the key on first use."""
        file = SIGNING_KEY.inside(state)
        stored = paths.read_or_create(file, f"{os.urandom(32).hex()}\n".encode())
        try:
            self._key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(stored.decode("utf-8-sig")))
        except ValueError:
            raise AuditUnavailable(f"{file} is damaged; restore it, or remove it to get a new key") from None
        self.id = key_id(self._key.public_key())
        self._publish(SIGNING_PUBLIC_KEY.inside(state))

    def sign(self, body: bytes) -> bytes:
        """`body` is a line that is not yet sealed."""
        signed = body.removesuffix(CLOSING)
        return b'%b%b%b"%b' % (signed, _SIGNATURE, base64.b64encode(self._key.sign(signed)), CLOSING)

    def _publish(self, file: Path) -> None:
        encoded = base64.b64encode(_KEY_INFO + self._key.public_key().public_bytes_raw())
        pem = b"-----BEGIN PUBLIC KEY-----\n%b\n-----END PUBLIC KEY-----\n" % encoded
        if not file.exists() or file.read_bytes() != pem:
            paths.write_atomically(file, pem, 0o644)


def key_id(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()[:16]


def read_public_key(file: Path) -> Ed25519PublicKey:
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    try:
        with file.open("rb") as stream:
            key = load_pem_public_key(stream.read(1 << 16).removeprefix(BOM))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise NetguardError(f"{file} is no Ed25519 public key; give the signing.pub of the log's machine")
    return key


def is_signed(line: bytes, keys: Sequence[Ed25519PublicKey]) -> bool:
    signed, _, rest = line.rpartition(_SIGNATURE)
    for key in keys:
        try:
            key.verify(base64.b64decode(rest.partition(b'"')[0], validate=True), signed)
        except (InvalidSignature, binascii.Error):
            continue
        return True
    return False


def signed_part(line: bytes) -> bytes:
    """The record without whatever follows its signature, which anyone could have added."""
    return line.rpartition(_SIGNATURE)[0] + CLOSING
