"""One connection to a broker. It has no thread and no queue: coopd does the retrying."""

import time
from ssl import SSLContext

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from coopd.api.sinks import RefusedError, UnreachableError
from coopd_plugins.mqtt.settings import MqttSettings

PATIENCE_S = 10.0
KEEPALIVE_S = 20
"""The broker announces `offline` after one and a half times this much silence."""


class Broker:
    """A blocking MQTT 5 client that waits for each acknowledgement."""

    def __init__(
        self, settings: MqttSettings, password: str | None, tls: SSLContext | None, will: str
    ) -> None:
        """Connects. However the connection ends, the broker publishes `offline` to `will`."""
        self._answers: dict[int | None, ReasonCode] = {}
        """By the id of the packet that they answer. Connecting has none."""
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            # A fixed id ends a half-dead connection now, before its will could undo `online`.
            client_id=f"coopd-{settings.site}",
            protocol=MQTTProtocolVersion.MQTTv5,
            reconnect_on_failure=False,
        )
        client.on_connect = lambda _, __, ___, code, ____: self._answers.update({None: code})
        client.on_publish = lambda _, __, mid, code, ___: self._answers.update({mid: code})
        client.connect_timeout = PATIENCE_S
        client.will_set(will, "offline", qos=1, retain=True)
        if settings.username:
            client.username_pw_set(settings.username, password)
        if tls:
            client.tls_set_context(tls)
        try:
            client.connect(*settings.broker, keepalive=KEEPALIVE_S)
        except OSError as error:
            raise UnreachableError(f"cannot connect: {error.strerror or error}") from None
        answer = self._await(None)
        if answer is None or answer.is_failure:
            self.close()
            cause = answer or "no answer; check `port` and `tls`"
            raise UnreachableError(f"the broker did not let this box in: {cause}")

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Publish at QoS 1, and return once the broker has acknowledged it."""
        self.keep_alive()
        answer = self._await(self._client.publish(topic, payload, qos=1, retain=retain).mid)
        if answer is None:
            # Hanging up is also how a broker refuses a packet that is too large.
            self.close()
            raise RefusedError(f"the broker did not acknowledge {topic}")
        if answer.is_failure:
            raise RefusedError(f"the broker refused {topic}: {answer}")

    def keep_alive(self) -> None:
        """Service the connection. Raises `UnreachableError` if it was lost."""
        if not self._turn(0):
            raise UnreachableError("the connection to the broker was lost")

    def close(self) -> None:
        """Close the socket without a DISCONNECT packet, which would cancel the will."""
        if connection := self._client.socket():
            connection.close()

    def _await(self, packet: int | None) -> ReasonCode | None:
        deadline = time.monotonic() + PATIENCE_S
        while packet not in self._answers and time.monotonic() < deadline and self._turn(0.1):
            pass
        return self._answers.pop(packet, None)

    def _turn(self, wait_s: float) -> bool:
        """Let the library read and write. Returns whether the connection still stands."""
        return self._client.loop(wait_s) == MQTTErrorCode.MQTT_ERR_SUCCESS
