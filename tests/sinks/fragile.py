"""A third party's sink, which hangs on event 1, crashes on event 2 and raises on event 3."""

import os
import time

from coopd.api import ConfigPath, hookimpl
from coopd.api.sinks import AlertSettings, Secret, Sink

COOPD_API = 1


class FragileSettings(AlertSettings):
    file: ConfigPath
    token: Secret


class Fragile(Sink[FragileSettings]):
    name = "fragile"
    settings_model = FragileSettings

    def send(self, message):
        match message.data.id:
            case 1:
                time.sleep(3600)
            case 2:
                os._exit(1)
            case 3:
                raise ValueError(f"bad token {self.settings.token.get_secret_value()}")
        with self.settings.file.open("a") as file:
            print(message.type, message.data.id, file=file)


@hookimpl
def coopd_sinks():
    return [Fragile]
