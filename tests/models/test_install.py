"""Downloads from a server on loopback that misbehaves in the ways that real ones do."""

import hashlib
import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from coopd.config.load import from_table
from coopd.errors import CoopdError
from coopd.models.catalogue import Model, Release
from coopd.models.folder import model_file, network_path, state
from coopd.models.install import installing

WEIGHTS = bytes(range(256)) * 400
DIGEST = hashlib.sha256(WEIGHTS).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        if self.server.length:
            self.send_header("Content-Length", str(self.server.length))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(status=200, length=None, body=WEIGHTS, requests=0)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def model(server):
    url = f"http://127.0.0.1:{server.server_port}/net.bin"
    return Model("net", "test", "MIT", "Acme", Release("net.bin", DIGEST, len(WEIGHTS), url=url))


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("COOPD_MODELS_DIR", str(tmp_path / "models"))
    return from_table({})


def pull(config, *models, files=()):
    with installing(config.places.models_dir, lambda *progress: None) as installer:
        for model in models:
            installer.install(model, files)


def contents(config):
    return sorted(path.name for path in config.places.models_dir.iterdir())


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"body": WEIGHTS[:999], "length": len(WEIGHTS)}, "cannot download"),
        ({"body": WEIGHTS[:999]}, "cut off or corrupt"),
        ({"body": WEIGHTS[::-1]}, "cut off or corrupt"),
        ({"body": WEIGHTS * 2}, "more than the file's size"),
        ({"status": 404}, "HTTP status 404"),
    ],
    ids=["cut", "cut silently", "corrupt", "too long", "gone"],
)
def test_a_bad_download_leaves_nothing_and_the_next_works(config, server, model, fault, message):
    vars(server).update(fault)
    with pytest.raises(CoopdError, match=f"(?s){message}.*--from"):
        pull(config, model)
    assert contents(config) == [".lock"]
    with pytest.raises(CoopdError, match=r"missing.*coopd models pull"):
        model_file(config, model)
    vars(server).update(status=200, length=None, body=WEIGHTS)
    pull(config, model)
    assert model_file(config, model).read_bytes() == WEIGHTS


def test_a_model_damaged_on_disk_is_refused_then_repaired(config, model):
    pull(config, model)
    model_file(config, model).write_bytes(WEIGHTS[:-1] + b"x")
    with pytest.raises(CoopdError, match="damaged"):
        model_file(config, model)
    pull(config, model)
    assert model_file(config, model).read_bytes() == WEIGHTS


def test_pulls_at_once_download_once(config, server, model):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: pull(config, model), range(4)))
    assert server.requests == 1
    assert contents(config) == [".lock", "net.r1"]


def test_what_a_killed_pull_left_is_cleared(config, model):
    half_built = network_path(config.places.models_dir / ".partial-x", model)
    half_built.parent.mkdir(parents=True)
    half_built.write_bytes(WEIGHTS[:999])
    pull(config, model)
    assert contents(config) == [".lock", "net.r1"]


def test_a_failed_conversion_installs_nothing(config, model):
    model = replace(model, converter="coopd.models.embedder_export")
    with pytest.raises(CoopdError, match=r"cannot convert net\.bin: .* not an ONNX file"):
        pull(config, model)
    assert state(network_path(config.places.models_dir, model)) == "missing"


def test_members_of_one_archive_share_its_download(config, server, model, tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writing:
        for name in "ab":
            writing.writestr(f"nets/{name}.bin", WEIGHTS)
    server.body = archive.getvalue()
    release = Release("all.zip", hashlib.sha256(server.body).hexdigest(), url=model.release.url)
    a, b = (Model(n, "test", "MIT", "Acme", release, f"nets/{n}.bin", DIGEST) for n in "ab")
    (tmp_path / "all.zip").write_bytes(server.body[:-40])
    with pytest.raises(CoopdError, match="cut off or corrupt"):
        pull(config, a, files=[tmp_path / "all.zip"])
    pull(config, a, b)
    assert server.requests == 1
    assert model_file(config, b).read_bytes() == WEIGHTS


def test_of_files_with_one_name_the_right_one_is_taken(config, server, model, tmp_path):
    (tmp_path / "wrong").write_bytes(b"another model")
    (tmp_path / "right").write_bytes(WEIGHTS)
    pull(config, model, files=[tmp_path / "wrong", tmp_path / "right", tmp_path / "wrong"])
    assert model_file(config, model).read_bytes() == WEIGHTS
    assert server.requests == 0


def test_a_proxy_that_cannot_be_used_is_a_message(coopd, tmp_path, monkeypatch):
    monkeypatch.setenv("COOPD_MODELS_DIR", str(tmp_path / "models"))
    monkeypatch.setenv("ALL_PROXY", "socks5://me:hunter2@127.0.0.1:9")
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
    refusal = coopd("models", "pull", "detr-resnet-50", status=1).stderr
    assert "cannot download" in refusal
    assert "hunter2" not in refusal


def test_a_pinned_revision_comes_first_and_the_main_branch_next(config, model, server, monkeypatch):
    def url(repo, file_name, revision):
        asked.append(revision)
        server.status = 404 if revision else 200
        return model.release.url

    asked = []
    monkeypatch.setattr("huggingface_hub.hf_hub_url", url)
    release = replace(model.release, url=None, hub_repo="acme/net", hub_revision="abc")
    pull(config, pinned := replace(model, release=release))
    assert (asked[0], asked[-1], model_file(config, pinned).read_bytes()) == ("abc", None, WEIGHTS)
