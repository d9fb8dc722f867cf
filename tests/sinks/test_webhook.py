import base64
import ssl
import threading
import time
from email.utils import formatdate

import pytest

from coopd.api.sinks import UnreachableError
from coopd.config.load import validate
from coopd.errors import CoopdError
from coopd_plugins.webhook import Webhook, WebhookSettings, seconds_to_wait
from tests.sinks.feeding import drain, feeding
from tests.sinks.servers import SECRET, Receiver
from tests.store.scenes import clip, save_file, visits

ODD = "<b>[red]\x1b[2J\r\nX-Evil: 1/#+=cmd"


def webhook(**table):
    return Webhook(validate(WebhookSettings, {"secret": SECRET, **table}, None))


@pytest.fixture
def sink(receiver, certificates):
    return webhook(url=receiver.url, ca_file=certificates.ca, timeout_s=0.5)


def test_odd_names_stay_in_the_signed_body(writer, state_dir, sink, receiver):
    file = "/videos/\udcff=1+1.mp4"
    with feeding(state_dir, sink):
        save_file(writer, clip(source=ODD, file=file), visits(1))
    assert [message["data"]["file"] for message in receiver.messages()] == [file] * 2
    assert "X-Evil" in receiver.messages()[0]["data"]["source"]
    assert not any("Evil" in str(headers) for _, headers in receiver.requests)


def test_a_refused_event_holds_up_no_other(writer, state_dir, sink, receiver):
    receiver.answer = lambda message: 422 if message["data"]["id"] == 1 else 200
    with feeding(state_dir, sink) as driver:
        save_file(writer, clip(), visits(2))
        drain(driver)
        assert "422" in driver.stats().refusal
    assert [message["data"]["id"] for message in receiver.messages()] == [2, 2]


def test_an_event_that_hangs_the_receiver_holds_up_no_other(writer, state_dir, sink, receiver):
    over = threading.Event()
    receiver.answer = lambda message: 500 if message["data"]["id"] == 1 and over.wait() else 200
    with feeding(state_dir, sink):
        save_file(writer, clip(), visits(2))
    over.set()
    assert {message["data"]["id"] for message in receiver.messages()} == {2}


@pytest.mark.parametrize("status", [307, 401, 503])
def test_all_waits_for_a_receiver_that_is_out_of_order(writer, state_dir, sink, receiver, status):
    receiver.answer = lambda message: status
    with feeding(state_dir, sink) as driver:
        save_file(writer, clip(), visits(2))
        with pytest.raises(UnreachableError, match=str(status)):
            drain(driver)
        receiver.answer = lambda message: 200
    assert [message["data"]["id"] for message in receiver.messages()] == [1, 1, 2, 2]
    assert {path for path, _ in receiver.requests} == {"/hook/hunter2"}
    first, again = (headers["webhook-id"] for _, headers in receiver.requests[:2])
    assert first == again


def test_an_unknown_authority_gets_nothing(writer, state_dir, receiver):
    with (
        pytest.raises(UnreachableError, match="CERTIFICATE_VERIFY_FAILED"),
        feeding(state_dir, webhook(url=receiver.url)),
    ):
        save_file(writer, clip(), visits(1))
    assert not receiver.requests


def test_plain_http_with_a_login_from_a_credential(writer, state_dir, tmp_path, monkeypatch):
    receiver = Receiver()
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    (tmp_path / "hook").write_text(f"http://box:a%2Fb@127.0.0.1:{receiver.port}/é?x=1\n")
    with feeding(state_dir, webhook(url_credential="hook")):
        save_file(writer, clip(), visits(1))
    receiver.stop()
    path, headers = receiver.requests[0]
    assert path == "/%C3%A9?x=1"
    assert base64.b64decode(headers["authorization"].split()[1]) == b"box:a/b"


@pytest.mark.parametrize(
    "table",
    [
        {},
        {"url": "ftp://127.0.0.1/hunter2"},
        {"url": "https://box:hunter2/x@127.0.0.1/"},
        {"url": "https://box:12/hunter2@127.0.0.1/"},
        {"url": "https://127.0.0.1/", "secret": "hunter2"},
        {"url": "https://127.0.0.1/", "secret_credential": "both"},
        {"url": "https://127.0.0.1/", "ca_file": "missing.pem"},
        {"url": "https://127.0.0.1/", "kinds": ["person-down"]},
        {"url_credential": "missing"},
    ],
)
def test_a_mistake_is_refused_without_quoting_a_secret(table):
    with pytest.raises(CoopdError) as refusal:
        webhook(**table)
    assert "hunter2" not in str(refusal.value)


def test_a_given_authority_is_not_held_to_the_strict_rules(certificates):
    context = webhook(url="https://host/", ca_file=certificates.ca).settings.tls_context()
    assert (context.verify_flags & ssl.VERIFY_X509_STRICT, context.check_hostname) == (0, True)


@pytest.mark.parametrize(("header", "wait_s"), [("120", 120), ("soon", 0), ("-1", 0), (None, 60)])
def test_retry_after_is_seconds_or_a_date(header, wait_s):
    header = header or formatdate(time.time() + 60, usegmt=True)
    assert seconds_to_wait(header) == pytest.approx(wait_s, abs=5)
