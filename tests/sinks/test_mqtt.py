import json
import re
import time

import jinja2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.api.sinks import SourceState, UnreachableError
from coopd.config.load import validate
from coopd_plugins.mqtt import Mqtt
from coopd_plugins.mqtt.settings import MqttSettings
from coopd_plugins.mqtt.topics import slug
from testbed.rig import until
from tests.sinks.feeding import drain, feeding
from tests.sinks.servers import PASSWORD
from tests.store.scenes import camera, clip, event, passage, save_file, visits

ODD = "a/#/+ {{ 7*7 }} <b>$SYS"


@pytest.fixture
def mqtt(certificates):
    def make(broker, **more):
        table = {"host": "127.0.0.1", "port": broker.port, "site": "north", "tls": True}
        table |= {"ca_file": certificates.ca, "username": "box", "password": PASSWORD, **more}
        return Mqtt(validate(MqttSettings, table, None))

    return make


def shown(broker, entity):
    """What Home Assistant would make of the entity's latest payload."""
    payload = json.loads(broker.last(entity["state_topic"]))
    return jinja2.Template(entity["value_template"]).render(value_json=payload)


def test_home_assistant_finds_a_source_of_any_name(writer, state_dir, mosquitto, mqtt):
    broker, stream = mosquitto(), writer.open_stream(camera(ODD, time.time()))
    with feeding(state_dir, sink := mqtt(broker), ODD) as driver:
        writer.apply(stream, [passage(1, open=True), event(1, 1, 1.0, None, "person_down")], 1.0)
        drain(driver)
        until(lambda: broker.last(f"coopd/north/{slug(ODD)}/state"))
        configs = {t: json.loads(body) for t, body in broker.heard if t.startswith("homeassistant")}
        entities = {entity["name"]: entity for entity in configs.values()}
        assert all(re.fullmatch(r"homeassistant/\w+/[\w-]+/config", topic) for topic in configs)
        assert len({entity["unique_id"] for entity in configs.values()}) == 7
        assert entities["Running"]["device"]["name"] == f"north {ODD}"
        assert json.loads(shown(broker, entities.pop("Event")))["event_type"] == "person_down"
        assert {name: shown(broker, entity) for name, entity in entities.items()} == {
            "Person down": "ON",
            "People in view": "2",
            **dict.fromkeys(["Non-cooperation", "Running", "Out of zone", "Problem"], "OFF"),
        }
        availability = entities["Problem"]["availability_topic"]
        up, sight = entities["Person down"]["availability"]
        assert (up["topic"], entities["Person down"]["availability_mode"]) == (availability, "all")
        sees = {"state_topic": sight["topic"], "value_template": sight["value_template"]}
        assert shown(broker, sees) == "online"
        sink.refresh([SourceState(ODD, "offline", 0, (), blind=True)])
        until(lambda: shown(broker, sees) == "offline")
        assert broker.last(availability) == b"online"
    until(lambda: broker.last(availability) == b"offline")


def test_forbidden_topics_hold_up_no_other(writer, state_dir, mosquitto, mqtt):
    broker = mosquitto("topic deny homeassistant/#\ntopic deny coopd/north/yard/#\n")
    with feeding(state_dir, mqtt(broker)) as driver:
        for source in "yard", "gate":
            save_file(writer, clip(source=source), visits(1))
        drain(driver)
        assert "Not authorized" in driver.stats().refusal
    until(lambda: len(broker.messages()) == 2)
    assert {message["data"]["source"] for message in broker.messages()} == {"gate"}


def test_a_message_too_large_for_the_broker_holds_up_no_other(writer, state_dir, mosquitto, mqtt):
    broker = mosquitto()
    with feeding(state_dir, mqtt(broker)) as driver:
        save_file(writer, clip("large", file="/" + "x" * 100_000), visits(1))
        save_file(writer, clip("small"), visits(1))
        while driver.stats().delivered < 2:
            try:
                drain(driver)
            except UnreachableError:
                driver.disconnect()
                driver.connect()
    until(lambda: len(broker.messages()) == 2)
    assert {message["data"]["id"] for message in broker.messages()} == {2}


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"password": "hunter2"}, "Not authorized"),
        ({"ca_file": None}, "CERTIFICATE_VERIFY_FAILED"),
        ({"ca_file": None, "tls": False}, "check `port` and `tls`"),
    ],
)
def test_a_failed_login_says_why(mosquitto, mqtt, mistake, cause):
    with pytest.raises(UnreachableError, match=cause):
        mqtt(mosquitto(), **mistake).open()


@given(st.lists(st.text(), min_size=2, max_size=2, unique=True))
def test_each_name_is_one_topic_level_of_its_own(names):
    first, second = map(slug, names)
    assert first != second
    assert re.fullmatch(r"[A-Za-z0-9_-]+", first)


@pytest.mark.parametrize("pictures", [False, True])
def test_home_assistant_gets_a_still_only_on_request(writer, state_dir, mosquitto, mqtt, pictures):
    broker, stream = mosquitto(), writer.open_stream(camera(started_at=time.time()))
    with feeding(state_dir, mqtt(broker, pictures=pictures)):
        writer.apply(stream, [passage(1, open=True), event(1, 1, 1.0, None, "person_down")], 1.0)
    until(lambda: broker.last("coopd/north/gate/event") and broker.last("coopd/north/gate/state"))
    images = [json.loads(body) for t, body in broker.heard if t.startswith("homeassistant/image")]
    assert [broker.last(each["image_topic"]) for each in images] == [b"still"] * pictures
    assert (b"c3RpbGw" in broker.last("coopd/north/gate/event")) == pictures
