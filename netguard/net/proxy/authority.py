"""The certificate authority by which the proxy stands in for a server."""

import contextlib
import datetime
import ipaddress
import os
import ssl
import tempfile
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from netguard import hosts
from netguard.errors import NetguardError, why_unavailable

Key = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey
Scope = Collection[str | hosts.Network]  # names, each with all below it, and blocks of addresses

_DAY = datetime.timedelta(days=1)
_AUTHORITY_DAYS, _LEAF_DAYS = 365, 7
_MAX_KEPT = 512
_PEM = serialization.Encoding.PEM
_EVERY_ADDRESS = (ipaddress.ip_network("0.0.0.0/0"), ipaddress.ip_network("::/0"))


class Authority:
    """`chain` starts with the authority's own certificate. With no `scope` it vouches for any host."""

    def __init__(self, chain: Sequence[x509.Certificate], key: Key, scope: Scope | None = None) -> None:
        self.certificate = chain[0]
        self.pem = chain[0].public_bytes(_PEM)
        self._chain, self._key, self._scope = chain, key, scope
        self._leaf_key = _new_key()
        self._contexts: dict[str, tuple[ssl.SSLContext, float]] = {}

    @classmethod
    def make(cls, scope: Scope | None) -> Self:
        """A new one, whose key never leaves this process."""
        key = _new_key()
        name = _name(f"netguard run {os.urandom(6).hex()}")
        builder = (
            _start_certificate(name, name, key, _AUTHORITY_DAYS)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(_key_usage(is_authority=True), critical=True)
        )
        if scope is not None:
            builder = builder.add_extension(_name_constraints(scope), critical=True)
        return cls([builder.sign(key, hashes.SHA256())], key, scope)

    @classmethod
    def load(cls, certificate_file: str, key_file: str) -> Self:
        """Raises NetguardError."""
        chain, key = _read_chain(certificate_file), _read_key(key_file)
        if key.public_key() != chain[0].public_key():
            raise NetguardError(f"`proxy.authority`: {key_file} is not the key of {certificate_file}")
        return cls(chain, key)

    def covers(self, host: str) -> bool:
        if self._scope is None:
            return True
        if (address := hosts.as_address(host)) is not None:
            return any(address in block for block in self._scope if not isinstance(block, str))
        return any(f".{host}".endswith(f".{name}") for name in self._scope if isinstance(name, str))

    def context_for(self, host: str) -> ssl.SSLContext:
        """A server's context, with a certificate for this host."""
        context, made = self._contexts.get(host) or (None, 0.0)
        if context is None or abs(time.time() - made) > _DAY.total_seconds():
            if len(self._contexts) >= _MAX_KEPT:
                del self._contexts[next(iter(self._contexts))]
            context = self._new_context(host)
            self._contexts[host] = context, time.time()
        return context

    def _new_context(self, host: str) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.options |= ssl.OP_NO_RENEGOTIATION | ssl.OP_NO_TICKET
        context.num_tickets = 0
        context.set_alpn_protocols(["http/1.1"])
        password = os.urandom(24).hex().encode()
        encryption = serialization.BestAvailableEncryption(password)
        parts = [self._leaf_key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, encryption)]
        issuers = [each for each in self._chain if each.issuer != each.subject]  # a client has the root
        parts += [certificate.public_bytes(_PEM) for certificate in (self._issue(host), *issuers)]
        with _as_file(b"".join(parts)) as path:
            context.load_cert_chain(path, password=password)
        return context

    def _issue(self, host: str) -> x509.Certificate:
        address = hosts.as_address(host)
        name = x509.DNSName(host) if address is None else x509.IPAddress(address)
        return (
            _start_certificate(_name("netguard stand-in"), self.certificate.subject, self._leaf_key, _LEAF_DAYS)
            .add_extension(x509.SubjectAlternativeName([name]), critical=False)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(_key_usage(is_authority=False), critical=True)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .add_extension(self._identifier(), critical=False)
            .sign(self._key, hashes.SHA256())
        )

    def _identifier(self) -> x509.AuthorityKeyIdentifier:
        try:
            own = self.certificate.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value
        except x509.ExtensionNotFound:
            return x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        return x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(own)


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _start_certificate(subject: x509.Name, issuer: x509.Name, key: Key, days: int) -> x509.CertificateBuilder:
    now = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), now - _DAY, now + days * _DAY
    )
    return builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)


def _key_usage(*, is_authority: bool) -> x509.KeyUsage:
    unused = ("content_commitment", "key_encipherment", "data_encipherment", "key_agreement")
    return x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=is_authority,
        crl_sign=is_authority,
        **dict.fromkeys((*unused, "encipher_only", "decipher_only"), False),
    )


def _name_constraints(scope: Scope) -> x509.NameConstraints:
    """A kind of name that is not mentioned would be unlimited (RFC 5280, 4.2.1.10)."""
    names: list[x509.GeneralName] = [x509.DNSName(name) for name in scope if isinstance(name, str)]
    blocks = [x509.IPAddress(block) for block in scope if not isinstance(block, str)]
    excluded = None if blocks else [x509.IPAddress(block) for block in _EVERY_ADDRESS]
    return x509.NameConstraints([*(names or [x509.DNSName("invalid")]), *blocks], excluded)


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise NetguardError(f"`proxy.authority`: cannot read {path}: {why_unavailable(error)}") from None


def _read_chain(path: str) -> list[x509.Certificate]:
    try:
        chain = x509.load_pem_x509_certificates(_read(path))
        limits = [each.value for each in chain[0].extensions if isinstance(each.value, x509.BasicConstraints)]
    except ValueError:
        raise NetguardError(f"`proxy.authority`: {path} holds no certificate in PEM form") from None
    if not (limits and limits[0].ca):
        raise NetguardError(f"`proxy.authority`: {path} is not an authority's certificate: it lacks `CA:TRUE`")
    if chain[0].not_valid_after_utc < datetime.datetime.now(datetime.UTC):
        raise NetguardError(f"`proxy.authority`: {path} expired on {chain[0].not_valid_after_utc:%Y-%m-%d}")
    return chain


def _read_key(path: str) -> Key:
    try:
        key = serialization.load_pem_private_key(_read(path), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Key):
        raise NetguardError(f"`proxy.authority`: {path} holds no RSA or ECDSA key in PEM form without a passphrase")
    return key


@contextlib.contextmanager
def _as_file(content: bytes) -> Iterator[str]:
    """`ssl` takes a certificate only from a file. Where the system can, that file is in memory."""
    if hasattr(os, "memfd_create"):
        with open(os.memfd_create("certificate"), "wb", buffering=0) as file:
            file.write(content)
            yield f"/proc/self/fd/{file.fileno()}"
    else:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "certificate")).write_bytes(content)
            yield str(path)
