"""Publishes events over MQTT, with Home Assistant discovery."""

import base64
import json
import logging
from collections.abc import Sequence
from dataclasses import asdict

from coopd.api import hookimpl
from coopd.api.sinks import Event, Message, RefusedError, Sink, SourceState, read_secret
from coopd_plugins.mqtt.settings import MqttSettings
from coopd_plugins.mqtt.topics import Topics

COOPD_API = 1
ENABLED_BY_DEFAULT = False

log = logging.getLogger(__name__)


class Mqtt(Sink[MqttSettings]):
    """A sink that publishes events, and each source's retained state, to an MQTT broker."""

    name = "mqtt"
    settings_model = MqttSettings

    def __init__(self, settings: MqttSettings) -> None:
        super().__init__(settings)
        self._password = read_secret(settings.password, settings.password_credential)
        self._tls = settings.tls_context() if settings.tls else None
        self._topics = Topics(settings)
        self._states: dict[str, SourceState] = {}
        self._refused: set[str] = set()
        self._is_open = False

    def open(self) -> None:
        from coopd_plugins.mqtt.broker import Broker

        will = self._topics.availability
        self._broker = Broker(self.settings, self._password, self._tls, will)
        self._is_open = True
        self._states.clear()  # A broker that was restarted may have forgotten them.
        self._retain(will, "online")

    def send(self, message: Message) -> None:
        if isinstance(message.data, Event) and message.data.jpeg_base64:
            picture = base64.b64decode(message.data.jpeg_base64)
            self._publish_if_allowed(self._topics.of(message.data.source, "picture"), picture)
        leaf = "shot" if message.type == "shot_ready" else "event"
        self._broker.publish(self._topics.of(message.data.source, leaf), message.to_json())

    def refresh(self, sources: Sequence[SourceState]) -> None:
        self._broker.keep_alive()
        for source in sources:
            known, self._states[source.name] = self._states.get(source.name), source
            if known is None and self.settings.home_assistant:
                for topic, entity in self._topics.discovery(source.name):
                    self._retain(topic, json.dumps(entity))
            if known != source:
                self._retain(self._topics.of(source.name, "state"), json.dumps(asdict(source)))

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._broker.close()

    def _retain(self, topic: str, payload: str) -> None:
        self._publish_if_allowed(topic, payload.encode(), retain=True)

    def _publish_if_allowed(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Publish, and only warn if refused: a forbidden topic must not stop the events."""
        try:
            self._broker.publish(topic, payload, retain=retain)
        except RefusedError as error:
            if topic not in self._refused:
                self._refused.add(topic)
                log.warning("%s", error)


@hookimpl
def coopd_sinks() -> list[type[Mqtt]]:
    return [Mqtt]
