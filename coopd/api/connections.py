"""What settings need to reach another machine: secrets and TLS."""

import os
import ssl
from pathlib import Path
from typing import Annotated

from pydantic import Field, SecretStr

from coopd.api.paths import ConfigPath
from coopd.api.settings import Settings
from coopd.errors import CoopdError

Secret = Annotated[SecretStr, Field(strict=False)]
"""A setting that is never shown."""
Credential = Annotated[str, Field(pattern=r"^[\w-][\w.-]*$")]
"""The name of a systemd credential. By custom, the setting `X_credential` stands in for `X`."""


def read_secret(secret: SecretStr | None, credential: str | None) -> str | None:
    """The credential's content if one is named, and else the setting's own."""
    if credential is None:
        return None if secret is None else secret.get_secret_value()
    fix = f"add LoadCredential={credential}:FILE to the unit"
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    if not folder:
        raise CoopdError(f"there is no systemd credential {credential}; {fix}")
    try:
        return os.fsdecode((Path(folder) / credential).read_bytes()).rstrip("\r\n")
    except OSError as error:
        cause = f"cannot read the credential {credential}: {error.strerror}"
        raise CoopdError(f"{cause}; {fix}") from None


class TlsSettings(Settings):
    """The other side's certificate and name are always checked."""

    ca_file: ConfigPath | None = None
    """Trust these authorities instead of the system's."""
    cert_file: ConfigPath | None = None
    """This box's certificate, where the other side asks for one."""
    key_file: ConfigPath | None = None
    """Its key, unless `cert_file` holds that too."""

    def tls_context(self) -> ssl.SSLContext:
        names = self.ca_file, self.cert_file, self.key_file
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.ca_file:  # The strict rules refuse home-made authorities, such as mosquitto's.
                context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            if self.cert_file:
                # Without a password, OpenSSL would ask for one at the terminal.
                context.load_cert_chain(self.cert_file, self.key_file, password="")
        except OSError as error:
            files = " or ".join(str(name) for name in names if name)
            fix = "each should be a readable PEM file, with no passphrase"
            raise CoopdError(f"cannot use {files}: {error.strerror}; {fix}") from None
        return context
