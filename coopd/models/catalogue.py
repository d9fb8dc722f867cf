"""The models that coopd knows: who makes each, under which licence, and how it is installed."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

EMBEDDER_CONVERTER = "coopd.models.embedder_export"


@dataclass(frozen=True)
class Release:
    """A file as its maker publishes it, and the one place that it comes from."""

    file_name: str
    sha256: str | None
    """Unknown only for opt-in models whose makers publish none."""
    size_bytes: int | None = None
    hub_repo: str | None = None
    requirement: str | None = None
    """What to ask pip for, when the file is a wheel."""
    url: str | None = None
    path: Path | None = None
    hub_revision: str | None = None


@dataclass(frozen=True)
class Model:
    """A network: its job, its licence, its release and how that is converted."""

    name: str
    job: str
    licence: str
    maker: str
    release: Release
    member: str | None = None
    """The network's path inside the release, when that is an archive."""
    member_sha256: str | None = None
    converter: str | None = None
    """The module that turns the maker's file into ONNX."""
    revision: int = 1
    """Raised whenever the converter's output changes, so that boxes build it again."""
    extra: str | None = None
    """coopd's optional dependency that the converter needs."""
    terms: str | None = None
    """What a user must be told before using it."""

    @property
    def weights_name(self) -> str:
        return PurePosixPath(self.member or self.release.file_name).name

    @property
    def weights_sha256(self) -> str | None:
        return self.member_sha256 if self.member else self.release.sha256


DETR = Model(
    "detr-resnet-50",
    "people",
    "Apache-2.0",
    "Meta",
    Release(
        "model.safetensors",
        "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
        166_587_896,
        hub_repo="facebook/detr-resnet-50",
        hub_revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    ),
    converter="coopd.models.detr.network",
    revision=4,
)

# The last release of the library that carries its models.
MEDIAPIPE_WHEEL = Release(
    "mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl",
    "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3",
    35_622_638,
    requirement="mediapipe==0.10.21",
)


def _mediapipe(name: str, job: str, path: str, sha256: str) -> Model:
    member = f"mediapipe/modules/{path}.tflite"
    return Model(name, job, "Apache-2.0", "Google", MEDIAPIPE_WHEEL, member, sha256)


BLAZEPOSE = _mediapipe(
    "blazepose",
    "skeleton",
    "pose_landmark/pose_landmark_full",
    "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
)
BLAZEFACE = _mediapipe(
    "blazeface",
    "faces",
    "face_detection/face_detection_full_range_sparse",
    "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
)
BLAZEFACE_SHORT = _mediapipe(
    "blazeface-short",
    "near faces",
    "face_detection/face_detection_short_range",
    "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
)
FACEMESH = _mediapipe(
    "facemesh",
    "face mesh",
    "face_landmark/face_landmark",
    "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
)
IRIS = _mediapipe(
    "iris",
    "eyes",
    "iris_landmark/iris_landmark",
    "d1744d2a09c25f501d39eba4faff47e53ecca8852c5ce19bce8eeac39357521f",
)
PALM = _mediapipe(
    "palm",
    "hands",
    "palm_detection/palm_detection_lite",
    "e9a4aaddf90dda56a87235303cf00e4c2d3fb28725f68fd88772997dac905c18",
)
HAND = _mediapipe(
    "hand",
    "hand points",
    "hand_landmark/hand_landmark_lite",
    "048edd3645c9bf7397d19a9f6e3a42957d6e414c9bea6598030a2e9b624156e6",
)

ARCFACE = Model(
    "arcface",
    "face embedding",
    "non-commercial",
    "InsightFace",
    Release(
        "buffalo_l.zip",
        "80ffe37d8a5940d59a7384c201a2a38d4741f2f3c51eef46ebb28218a7b0ca2f",
        288_621_354,
        url="https://github.com/deepinsight/insightface/releases/download/v0.7/buffalo_l.zip",
    ),
    "w600k_r50.onnx",
    "4c06341c33c2ca1f86781dab0e829f88ad5b64be9fba56e56bc9ebdefc619e43",
    converter=EMBEDDER_CONVERTER,
    terms="InsightFace licenses its weights for non-commercial research only.",
)


def yolo(name: str, release: Release) -> Model:
    """An Ultralytics model from any checkpoint."""
    return Model(
        name,
        "people",
        "AGPL-3.0",
        "Ultralytics",
        release,
        converter="coopd.models.yolo_export",
        extra="yolo",
        terms="Ultralytics licenses its code and weights, and so what is exported from them, "
        "under AGPL-3.0. Use in a closed product needs its enterprise licence.",
    )


def published_yolo(name: str, sha256: str | None = None) -> Model:
    """An Ultralytics model from its releases on GitHub."""
    url = f"https://github.com/ultralytics/assets/releases/download/v8.4.0/{name}.pt"
    return yolo(name, Release(f"{name}.pt", sha256, url=url))


YOLO11N_POSE = published_yolo(
    "yolo11n-pose", "869e83fcdffdc7371fa4e34cd8e51c838cc729571d1635e5141e3075e9319dc0"
)

BODY_MODELS = (BLAZEPOSE,)
FACE_MODELS = (BLAZEFACE, BLAZEFACE_SHORT, FACEMESH, IRIS, PALM, HAND)
CATALOGUE = {
    model.name: model for model in (DETR, *BODY_MODELS, *FACE_MODELS, YOLO11N_POSE, ARCFACE)
}
