"""The certificate authorities that this user's programs trust. netguard verifies a server by the same ones."""

import contextlib
import glob
import os
import re
import ssl
from collections.abc import Mapping
from pathlib import Path

# Each names a file that takes the place of a client's own list of authorities.
BUNDLE_VARIABLES = (
    "SSL_CERT_FILE",  # OpenSSL, Go, Ruby, uv, httpx
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO",
    "AWS_CA_BUNDLE",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "NIX_SSL_CERT_FILE",
    "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
    "CONDA_SSL_VERIFY",
    "npm_config_cafile",
    "NPM_CONFIG_CAFILE",
)
# Each names a file that adds to that list.
EXTRA_VARIABLES = ("NODE_EXTRA_CA_CERTS", "DENO_CERT")
SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----")

Certificates = list[bytes]  # each in PEM form


class Roots:
    """Read once, at the start: a confined command may be able to write one of the files."""

    def __init__(self, env: Mapping[str, str]) -> None:
        variables = (*BUNDLE_VARIABLES, *EXTRA_VARIABLES)
        self.by_variable = {name: found for name in variables if (found := read_certificates(env.get(name, "")))}
        bundle = next(filter(os.path.isfile, SYSTEM_BUNDLES), "")
        self.system = read_certificates(bundle) or _from_certifi()
        self._system_folder = os.path.dirname(bundle)
        self._folders = list(filter(os.path.isdir, env.get("SSL_CERT_DIR", "").split(os.pathsep)))

    def context(self) -> ssl.SSLContext:
        """A client's."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if os.name == "nt":
            context.load_default_certs()
        folders, certificates = list(self._folders), {each for found in self.by_variable.values() for each in found}
        # Parsing the system's list takes a tenth of a second. From an indexed folder OpenSSL reads only what it needs.
        if self._system_folder and self._is_indexed():
            folders.append(self._system_folder)
            certificates.difference_update(self.system)
        else:
            certificates.update(self.system)
        for folder in folders:
            context.load_verify_locations(capath=folder)
        for certificate in certificates:
            with contextlib.suppress(ssl.SSLError):  # one that OpenSSL cannot read costs no other
                context.load_verify_locations(cadata=certificate.decode())
        return context

    def _is_indexed(self) -> bool:
        """Each authority has a link there, named for its hash. One that was pasted into the list has none."""
        return len(glob.glob("????????.[0-9]", root_dir=self._system_folder)) >= len(set(self.system))


def read_certificates(path: str) -> Certificates:
    try:
        return _CERTIFICATE.findall(Path(path).read_bytes()) if os.path.isfile(path) else []
    except OSError:
        return []


def _from_certifi() -> Certificates:
    import certifi

    return read_certificates(certifi.where())
