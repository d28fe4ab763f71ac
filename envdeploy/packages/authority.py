"""The certificate authority with which the cache answers HTTPS. Only sandboxes trust it, and none has its key."""

import contextlib
import datetime
import functools
import ipaddress
import os
import ssl
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envdeploy.errors import SetupError
from envdeploy.writing import staging

if TYPE_CHECKING:
    from cryptography import x509

_BEGIN, _END = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----\n"


@functools.cache
def of_home(home: Path) -> str:
    """The key and then the certificate, as PEM. It is kept only so that layers which trust it can be used again.

    Each lease brings its own to the cache, so processes need not agree on one.
    """
    path = home / f"authority-{os.getuid()}.pem"
    if kept := _read(path):
        return kept
    made = _issue()
    with contextlib.suppress(SetupError), staging(home) as partial:
        partial.touch(0o600)
        partial.write_text(made)
        if not _read(path):  # Workers start together.
            partial.replace(path)
    return _read(path) or made


def _read(path: Path) -> str:
    with contextlib.suppress(OSError, ValueError):
        if (text := path.read_text()).endswith(_END):
            return text
    return ""


def certificate(authority: str) -> str:
    return authority[authority.index(_BEGIN) :]


@functools.lru_cache(maxsize=256)
def server_context(authority: str, host: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_alpn_protocols(["http/1.1"])
    with tempfile.NamedTemporaryFile("w") as file:  # ssl reads keys only from files.
        print(_issue(authority, host), file=file, flush=True)
        context.load_cert_chain(file.name)
    return context


def _issue(authority: str = "", host: str = "") -> str:
    """A new key and its certificate: the host's, or else an authority's own."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    signer: Any = serialization.load_pem_private_key(authority.encode(), None) if host else key
    is_authority = not host
    usage = x509.KeyUsage(True, False, False, False, False, is_authority, is_authority, False, False)
    builder = (
        x509.CertificateBuilder(public_key=key.public_key(), serial_number=x509.random_serial_number())
        .issuer_name(_named("envdeploy package cache"))
        .subject_name(_named(host[:64] or "envdeploy package cache"))
        .not_valid_before(datetime.datetime(2000, 1, 1))
        .not_valid_after(datetime.datetime(2100, 1, 1))
        .add_extension(x509.BasicConstraints(is_authority, None), critical=True)
        # Python 3.13 insists on these three.
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
    )
    if host:
        try:
            name: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
        except ValueError:
            name = x509.DNSName(host)
        builder = builder.add_extension(x509.SubjectAlternativeName([name]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return (private + builder.sign(signer, hashes.SHA256()).public_bytes(pem)).decode()


def _named(name: str) -> "x509.Name":
    from cryptography import x509

    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
