import time

import pytest
from playwright.sync_api import expect

from coopd.web.access import Access
from coopd.web.site import whole_site
from tests.store.conftest import writer
from tests.store.scenes import camera, event, passage, stored

__all__ = ["writer"]

MARKUP = "<img src=x onerror=document.title='ran'>"


@pytest.fixture
def fall(writer):
    records = [passage(1), event(1, 1, kind="person_down"), event(2, 1, reasons=(MARKUP,))]
    writer.apply(writer.open_stream(camera(MARKUP, time.time() - 60)), records, 5)
    writer.close()


def test_nothing_is_served_without_the_token_or_to_another_site_or_host(fall, state_dir):
    site, ack = whole_site(None, access := Access()), "/api/events/1/ack"
    stranger, guard = site.test_client(), site.test_client()
    for path in "/", "/zones", "/api/state", "/api/events/1/still", "/static/site.css", "/?token=é":
        assert stranger.get(path).status_code == 403
    assert stranger.post(ack, json={}).status_code == 403
    bearer = {"Authorization": f"Bearer {access.token}"}
    assert stranger.get("/api/state", headers=bearer).status_code == 200
    assert (
        stranger.get("/api/state", headers=bearer | {"Host": "rebound.example"}).status_code == 403
    )

    assert guard.get(f"/?token={access.token}").status_code == 200
    for headers in (
        {"Origin": "http://localhost:81"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert guard.post(ack, json={}, headers=headers).status_code == 403
    embedded = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}
    assert guard.get("/api/events/1/still", headers=embedded).status_code == 403
    assert guard.post(ack, data="{}").status_code == 415
    for body in {"note": "x" * 1001}, {"by": 5}, []:
        assert guard.post(ack, json=body).status_code == 400
    assert guard.post(ack, json={"note": "x" * (3 << 20)}).status_code == 413
    assert stored(state_dir, acknowledged=True) == []
    assert guard.post(ack, json={}).json["acknowledged"]["by"] == "web"


def test_on_a_phone_over_tls_alerts_are_answered_and_names_stay_text(
    fall, start, certificates, phone, state_dir, tmp_path
):
    options = "--cert", certificates.server, "--token-file", tmp_path / "token"
    link, asked = start("web", "--port", 0, *options), []
    assert link.startswith("https://127.0.0.1:")
    assert link.endswith((tmp_path / "token").read_text().strip())
    phone.on("request", lambda request: asked.append(request.url))
    phone.goto(link)
    expect(phone.locator("#trouble")).to_contain_text("not running")
    expect(phone.locator("#waiting h3")).to_have_text(f"person down at {MARKUP}")
    phone.fill("#name", "Ada")
    phone.fill("#waiting [name=note]", MARKUP)
    phone.tap("#waiting [name=ack]")
    expect(phone.locator("#recent")).to_contain_text("Acknowledged by Ada")
    phone.tap("[data-id='2'] [name=mark]")
    expect(phone.locator("[data-id='2']")).to_contain_text("Marked false by Ada")
    first, second = stored(state_dir)
    assert (first["acknowledged"]["note"], second["false_alarm"]) == (MARKUP, True)
    assert (phone.title(), phone.evaluate("document.documentElement.scrollWidth")) == ("coopd", 390)
    assert "token" not in phone.url
    assert all(url.startswith(link.partition("?")[0]) for url in asked)


def test_off_loopback_it_needs_tls_or_a_waiver(coopd):
    assert "--insecure-http" in coopd("web", "--host", "0.0.0.0", status=1).stderr
