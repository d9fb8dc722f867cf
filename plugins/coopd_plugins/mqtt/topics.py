"""MQTT topic names, and the Home Assistant discovery messages that describe them."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from coopd.api.sinks import BUILT_IN_KINDS
from coopd_plugins.mqtt.settings import MqttSettings

MAX_SLUG_CHARACTERS = 48
SENSORS = {
    "person_down": ("Person down", "safety"),
    "non_cooperation": ("Non-cooperation", None),
    "running": ("Running", None),
    "out_of_zone": ("Out of zone", None),
}
"""The name and device class of each kind's binary sensor."""

_NEWS = (
    "{% if value_json.type in ['event_opened', 'event_reminder'] and not value_json.late %}"
    "{{ dict(value_json.data, event_type=value_json.data.kind, jpeg_base64=none) | tojson }}"
    "{% endif %}"
)
"""Home Assistant ignores an empty result, so old footage triggers no automation."""
_SEES = "{{ 'offline' if value_json.blind else 'online' }}"


def slug(name: str) -> str:
    """A name as one level of a topic. One that had to change gets a hash, to stay distinct."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:MAX_SLUG_CHARACTERS]
    if plain == name and name:
        return name
    return f"{plain}-{hashlib.sha256(name.encode(errors='backslashreplace')).hexdigest()[:8]}"


def _on_if(condition: str) -> str:
    return f"{{{{ 'ON' if {condition} else 'OFF' }}}}"


@dataclass(frozen=True)
class Topics:
    """The topics of one site."""

    settings: MqttSettings

    @property
    def availability(self) -> str:
        return f"{self.settings.topic_prefix}/{self.settings.site}/availability"

    def of(self, source: str, leaf: str) -> str:
        """A source's topic, such as its `event` or `state`."""
        return f"{self.settings.topic_prefix}/{self.settings.site}/{slug(source)}/{leaf}"

    def discovery(self, source: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """The topic and configuration of each entity of a source's device."""
        site = self.settings.site
        device_id = f"coopd_{slug(f'{site}/{source}')}"
        common = {
            "device": {"identifiers": [device_id], "name": f"{site} {source}", "model": "coopd"},
            "origin": {"name": "coopd"},
            "qos": 1,
        }
        while_up: dict[str, Any] = {"availability_topic": self.availability}
        sight = {"topic": self.of(source, "state"), "value_template": _SEES}
        while_seeing = {
            "availability": [{"topic": self.availability}, sight],
            "availability_mode": "all",
        }
        for component, key, own in self._entities(source):
            unique_id = f"{device_id}_{key}"
            topic = f"{self.settings.discovery_prefix}/{component}/{unique_id}/config"
            # What a blind camera does not see is unknown, not absent.
            available = while_up if key in ("problem", "event", "picture") else while_seeing
            state = {} if component == "image" else {"state_topic": self.of(source, "state")}
            yield topic, {**common, **state, **available, "unique_id": unique_id, **own}

    def _entities(self, source: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
        named = dict.fromkeys([*self.settings.kinds, *BUILT_IN_KINDS])
        kinds = [k for k in named if k != "shot_ready" and self.settings.wants(k, source)]
        for kind, (name, device_class) in SENSORS.items():
            if kind in kinds:
                sensor = {
                    "name": name,
                    "value_template": _on_if(f"'{kind}' in value_json.open_kinds"),
                }
                yield "binary_sensor", kind, sensor | {"device_class": device_class}
        trouble = _on_if("value_json.state in ['offline', 'degraded', 'stalled']")
        problem = {"name": "Problem", "device_class": "problem", "value_template": trouble}
        yield "binary_sensor", "problem", problem
        people = {"name": "People in view", "value_template": "{{ value_json.people_in_view }}"}
        yield "sensor", "people", people | {"state_class": "measurement"}
        if kinds:
            feed = {"state_topic": self.of(source, "event"), "value_template": _NEWS}
            yield "event", "event", {"name": "Event", "event_types": kinds, **feed}
        if self.settings.pictures:
            image = {"image_topic": self.of(source, "picture"), "content_type": "image/jpeg"}
            yield "image", "picture", {"name": "Last alert", **image}
