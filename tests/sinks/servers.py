"""Real receivers on loopback, which a test can stop and start again."""

import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psycopg
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from standardwebhooks import Webhook

from testbed.rig import free_port, until

PASSWORD = "p@ss%w!rd/hunter2"
SECRET = "whsec_" + "aHVudGVyMiBodW50ZXIy" * 2


def answers(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


class Mosquitto:
    """`port` takes the box, with TLS and a password. The test listens on a second port."""

    def __init__(self, folder, programs, certificates, rules=""):
        self.port, self._own_port = free_port(), free_port()
        self._program, self._config = programs[0], folder / "mosquitto.conf"
        subprocess.run([programs[1], "-c", "-b", folder / "logins", "box", PASSWORD], check=True)
        (folder / "acl").write_text(f"topic #\nuser box\ntopic write #\n{rules}")
        # With an access list, Mosquitto 2.0.11 queues nothing for a session that it has restored.
        access = f"acl_file {folder}/acl\n" if rules else ""
        self._config.write_text(
            # The test's folder is closed to the user that Mosquitto would become as root.
            f"user root\npersistence true\npersistence_location {folder}/\nlog_dest none\n"
            f"allow_anonymous true\npassword_file {folder}/logins\n{access}"
            f"max_packet_size 100000\nlistener {self._own_port} 127.0.0.1\n"
            f"listener {self.port} 127.0.0.1\n"
            f"certfile {certificates.server}\nkeyfile {certificates.server}\n"
        )
        self.heard = []
        self.start()
        # A lasting session, so that it misses nothing while it reconnects.
        self._listener = Client(CallbackAPIVersion.VERSION2, "test", clean_session=False)
        self._listener.on_message = lambda _, __, got: self.heard.append((got.topic, got.payload))
        self._listener.reconnect_delay_set(1, 1)
        subscribed = threading.Event()
        self._listener.on_subscribe = lambda *_: subscribed.set()
        self._listener.connect("127.0.0.1", self._own_port)
        self._listener.subscribe("#", qos=1)
        self._listener.loop_start()
        until(subscribed.is_set)

    def start(self):
        self._process = subprocess.Popen([self._program, "-c", self._config])
        until(lambda: answers(self._own_port))

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def close(self):
        self._listener.disconnect()
        self._listener.loop_stop()
        self.stop()

    def last(self, topic):
        return dict(self.heard).get(topic)

    def messages(self):
        return [
            json.loads(body) for topic, body in self.heard if topic.endswith(("/event", "/shot"))
        ]


class Receiver:
    """Checks each signature with the specification's own library. `answer` gives the status."""

    def __init__(self, certificates=None):
        self.port = free_port()
        self.url = f"http{'s' if certificates else ''}://127.0.0.1:{self.port}/hook/hunter2"
        self.answer, self.retry_after = lambda message: 204, ""
        self.requests, self._taken, self._certificates = [], [], certificates
        self.start()

    def start(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                receiver.requests.append((self.path, self.headers))
                message = Webhook(SECRET).verify(body, dict(self.headers))
                assert message["id"] == self.headers["webhook-id"]
                status = receiver.answer(message)
                if status < 300:
                    receiver._taken.append(message)
                with suppress(OSError):
                    self.send_response(status)
                    self.send_header("Location", "/elsewhere")
                    self.send_header("Retry-After", receiver.retry_after)
                    self.end_headers()

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        if self._certificates:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self._certificates.server)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    close = stop

    def messages(self):
        return list(self._taken)


class Postgres:
    def __init__(self, initdb, certificates):
        self.port, self._bin, self._databases = free_port(), Path(initdb).parent, 0
        # PostgreSQL refuses to run as root, and other users cannot enter pytest's folders.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="coopd-postgres-"))
        (self._folder / "password").write_text(PASSWORD)
        Path(shutil.copy(certificates.server, self._folder / "server.pem")).chmod(0o600)
        for path in [self._folder, *self._folder.iterdir()] if self._user else ():
            shutil.chown(path, self._user)
        options = "-D data -U box -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        assert self._run("initdb", *options.split()).wait() == 0
        self.start()

    def _run(self, program, *arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [self._bin / program, *arguments]
        return subprocess.Popen(command, cwd=self._folder, user=self._user, **quiet)

    def start(self):
        options = f"-D data -h 127.0.0.1 -p {self.port} -F -l --unix_socket_directories="
        keys = "--ssl_cert_file=../server.pem", "--ssl_key_file=../server.pem"
        self._process = self._run("postgres", *options.split(), *keys)
        until(self._is_up)

    def _is_up(self):
        assert self._process.poll() is None
        with suppress(psycopg.OperationalError):
            return self.query("postgres", "SELECT 1")
        return None

    def stop(self):
        """As a crash does: transactions are cut short, and the next start has to recover."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def new_database(self):
        self._databases += 1
        self.query("postgres", f"CREATE DATABASE fleet{self._databases}")
        return f"fleet{self._databases}"

    def url(self, database, password=PASSWORD):
        return f"postgresql://box:{password}@127.0.0.1:{self.port}/{database}"

    def query(self, database, sql):
        login = {"host": "127.0.0.1", "port": self.port, "user": "box", "password": PASSWORD}
        with psycopg.connect(**login, dbname=database, autocommit=True) as db:
            cursor = db.execute(sql)
            return cursor.fetchall() if cursor.description else None
