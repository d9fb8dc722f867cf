"""Has FFmpeg verify a camera's certificate, which by itself it does not."""

import os
import socket
import ssl
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from coopd.config.sources import SourceConfig

PORTS = {"https": 443, "rtsps": 322}
BUNDLES = "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"
"""Debian's and Red Hat's. The path that PyAV's wheel was built with may be neither."""
WAIT_S = 5.0


def options(url: str, source: SourceConfig) -> dict[str, str]:
    """FFmpeg's TLS options for a camera. A plain URL gets them too, as it may redirect.

    If `ca_file` holds the camera's own certificate, that is pinned, whatever name it bears.
    """
    if not source.tls_verify:
        return {"tls_verify": "0"}
    chosen = {"tls_verify": "1", "ca_file": str(source.ca_file or _system_bundle())}
    with suppress(OSError, ValueError):
        if source.ca_file and (name := _pinned_name(url, source.ca_file)):
            chosen["verifyhost"] = name
    return chosen


def refusal(url: str, source: SourceConfig) -> str | None:
    """Advice for a failed connection, if its certificate is why. FFmpeg says only "I/O error"."""
    if not source.tls_verify:
        return None
    trusted = source.ca_file or _system_bundle()
    if not os.access(trusted, os.R_OK):
        return f"cannot read the certificates in {trusted}; see `ca_file`"
    try:
        _certificate(url, trusted, by_name="verifyhost" not in options(url, source))
    except ssl.SSLCertVerificationError as error:
        return (
            f"its certificate is not trusted ({error.verify_message.rstrip('.')}); save the "
            'camera\'s own certificate and set ca_file = "camera.pem", or else tls_verify = false'
        )
    except OSError, ValueError:
        pass
    return None


def _system_bundle() -> Path:
    names = os.environ.get("SSL_CERT_FILE"), *BUNDLES, ssl.get_default_verify_paths().cafile
    return next((Path(name) for name in names if name and Path(name).is_file()), Path(BUNDLES[0]))


def _pinned_name(url: str, ca_file: Path) -> str | None:
    """If the file holds the camera's own certificate, the name in it: seldom its address."""
    der, fields = _certificate(url, ca_file, by_name=False)
    body = "".join(ssl.DER_cert_to_PEM_cert(der).splitlines()[1:-1])
    if body not in "".join(ca_file.read_text(errors="replace").split()):
        return None
    alternatives = (name for kind, name in fields.get("subjectAltName", ()) if kind != "email")
    common = (name for part in fields["subject"] for kind, name in part if kind == "commonName")
    name: str = next(alternatives, "") or next(common, "")
    return name.replace("*", "any")


def _certificate(url: str, trusted: Path, *, by_name: bool) -> tuple[bytes, dict[str, Any]]:
    """The server's certificate, by a handshake of our own, which sends no password.

    Raises `ValueError` for a plain URL.
    """
    parts = urlsplit(url)
    if parts.scheme not in PORTS or not parts.hostname:
        raise ValueError("not a TLS address")
    context = ssl.create_default_context(cafile=trusted)
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    context.set_ciphers("DEFAULT:@SECLEVEL=0")  # Whether its keys will do is for FFmpeg to say.
    context.check_hostname = by_name
    address = parts.hostname, parts.port or PORTS[parts.scheme]
    with (
        socket.create_connection(address, WAIT_S) as plain,
        context.wrap_socket(plain, server_hostname=parts.hostname) as secure,
    ):
        return secure.getpeercert(binary_form=True) or b"", dict(secure.getpeercert() or {})
