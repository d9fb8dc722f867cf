from tests.store.conftest import console, time_zone, writer

__all__ = ["console", "time_zone", "writer"]
