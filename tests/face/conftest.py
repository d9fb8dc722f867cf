import pytest

from coopd.perception.face import FaceReader
from coopd.pictures import read_picture


@pytest.fixture(scope="session")
def reader(models):
    return FaceReader(models)


@pytest.fixture(scope="session")
def portrait(faces):
    """A frontal face in a 448 px square, with 71 px between the eyes."""
    return read_picture(faces / "groups/london/001_03.jpg")
