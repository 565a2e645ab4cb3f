"""Java's list of certificate authorities, which is a key store and follows no variable of the usual kind."""

import contextlib
import io
import os
import shutil
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12

_SYSTEM_STORES = ("/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts")
_JKS_START = bytes.fromhex("feedfeed00000002")
_JKS_CERTIFICATE = 2


def stores(env: Mapping[str, str]) -> list[str]:
    """Those of the Java in JAVA_HOME, of the one on PATH, and of the system."""
    program = shutil.which("java", path=env.get("PATH"))
    homes = filter(None, (env.get("JAVA_HOME"), program and Path(os.path.realpath(program)).parent.parent))
    own = [Path(home, folder, "security/cacerts") for home in homes for folder in ("lib", "jre/lib")]
    return list(
        dict.fromkeys(os.path.realpath(path) for path in [*own, *map(Path, _SYSTEM_STORES)] if os.path.isfile(path))
    )


def with_authority(store: str, authority: x509.Certificate) -> bytes:
    """The store with one more certificate, as PKCS #12, which Java reads in place of either format."""
    with warnings.catch_warnings(action="ignore"):  # about the serial numbers of some old authorities
        certificates = [*_read(store), authority]
    named = [pkcs12.PKCS12Certificate(each, b"authority-%d" % number) for number, each in enumerate(certificates)]
    return pkcs12.serialize_java_truststore(named, NoEncryption())


def _read(store: str) -> Iterator[x509.Certificate]:
    try:
        content = Path(store).read_bytes()
    except OSError:
        return
    if content.startswith(_JKS_START):
        yield from _read_jks(io.BytesIO(content[len(_JKS_START) + 4 :]))
        return
    for password in (None, b"changeit"):
        with contextlib.suppress(ValueError):
            yield from [each.certificate for each in pkcs12.load_pkcs12(content, password).additional_certs]
            return


def _read_jks(entries: io.BytesIO) -> Iterator[x509.Certificate]:
    def read_field(width: int) -> bytes:
        return entries.read(int.from_bytes(entries.read(width)))

    while int.from_bytes(entries.read(4)) == _JKS_CERTIFICATE:
        _alias, _date, _kind = read_field(2), entries.read(8), read_field(2)
        with contextlib.suppress(ValueError):
            yield x509.load_der_x509_certificate(read_field(4))
