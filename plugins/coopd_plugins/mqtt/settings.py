"""The settings in `[plugins.mqtt]`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from coopd.api.sinks import AlertSettings, Credential, Secret, TlsSettings

Prefix = Annotated[str, Field(pattern=r"^[\w.-]+(/[\w.-]+)*$", max_length=200)]


class MqttSettings(AlertSettings, TlsSettings):
    host: str = Field(pattern=r"^[\w.:-]+$")
    """The broker's name or address. It has to speak MQTT 5."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """By default 1883, or 8883 with TLS."""
    tls: bool = False
    username: str | None = None
    password: Secret | None = None
    password_credential: Credential | None = None
    topic_prefix: Prefix = "coopd"
    home_assistant: bool = True
    """Announce each source as a device."""
    discovery_prefix: Prefix = "homeassistant"

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.host.count(":") == 1:
            raise ValueError("`host` is a name or an address alone; give `port` separately")
        if (self.ca_file or self.cert_file) and not self.tls:
            raise ValueError("certificates are used only with `tls = true`")
        if self.password and self.password_credential:
            raise ValueError("give either `password` or `password_credential`")
        if (self.password or self.password_credential) and not self.username:
            raise ValueError("a password needs a `username`")
        return self

    @property
    def broker(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.tls else 1883)

    @property
    def destination(self) -> str:
        return "{}://{}:{}".format("mqtts" if self.tls else "mqtt", *self.broker)
