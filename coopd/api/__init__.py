"""All that a plugin may import from coopd."""

from coopd.api.analyzer import Analyzer, provides
from coopd.api.backends import (
    Backend,
    Detection,
    DetectorProfile,
    FaceDetector,
    PeopleDetector,
    Search,
)
from coopd.api.body import FOUND_LYING, GAIT, SKELETON, Gait, GaitClass, Joint, Skeleton
from coopd.api.camera import Camera
from coopd.api.classifier import Classifier
from coopd.api.connections import Credential, Secret, TlsSettings, read_secret
from coopd.api.console import Columns, Console, Query, Row, Terminal
from coopd.api.cooperation import (
    FACE_QUALITY,
    MOMENT,
    UTILITY,
    FaceQuality,
    Moment,
    Utility,
    Verdict,
)
from coopd.api.evidence import doubt_about
from coopd.api.face import (
    EYES,
    FACE,
    HEAD_POSE,
    OCCLUSION,
    Eye,
    Eyes,
    Face,
    FaceDetail,
    FaceZone,
    HeadPose,
    Occlusion,
)
from coopd.api.frame import Floats, Frame, Image
from coopd.api.geometry import Box, Line, Point, Size, Zone, ZoneRole
from coopd.api.ground import foot_region, ground_point
from coopd.api.hooks import API_VERSION, hookimpl
from coopd.api.keys import Key
from coopd.api.means import Means
from coopd.api.messages import Event, Message, ReadyShot, RetractedEvent, SourceState
from coopd.api.motion import BoxMotion, cut_edges
from coopd.api.paths import ConfigPath
from coopd.api.scene import CROSSINGS, EventRule, Passage, Person, Scene, Shot, Summary, View
from coopd.api.settings import Settings
from coopd.api.sinks import (
    AlertSettings,
    BaseSink,
    DatabaseSink,
    RefusedError,
    Sink,
    SinkSettings,
    SiteName,
    UnreachableError,
)
from coopd.api.spelling import BUILT_IN_KINDS
from coopd.api.timing import Sampler
from coopd.errors import CoopdError
from coopd.records import Crossing
from coopd.schedule import Schedule
from coopd.scoring import PREDICTORS, ScoreModel

__all__ = [
    "API_VERSION",
    "BUILT_IN_KINDS",
    "CROSSINGS",
    "EYES",
    "FACE",
    "FACE_QUALITY",
    "FOUND_LYING",
    "GAIT",
    "HEAD_POSE",
    "MOMENT",
    "OCCLUSION",
    "PREDICTORS",
    "SKELETON",
    "UTILITY",
    "AlertSettings",
    "Analyzer",
    "Backend",
    "BaseSink",
    "Box",
    "BoxMotion",
    "Camera",
    "Classifier",
    "Columns",
    "ConfigPath",
    "Console",
    "CoopdError",
    "Credential",
    "Crossing",
    "DatabaseSink",
    "Detection",
    "DetectorProfile",
    "Event",
    "EventRule",
    "Eye",
    "Eyes",
    "Face",
    "FaceDetail",
    "FaceDetector",
    "FaceQuality",
    "FaceZone",
    "Floats",
    "Frame",
    "Gait",
    "GaitClass",
    "HeadPose",
    "Image",
    "Joint",
    "Key",
    "Line",
    "Means",
    "Message",
    "Moment",
    "Occlusion",
    "Passage",
    "PeopleDetector",
    "Person",
    "Point",
    "Query",
    "ReadyShot",
    "RefusedError",
    "RetractedEvent",
    "Row",
    "Sampler",
    "Scene",
    "Schedule",
    "ScoreModel",
    "Search",
    "Secret",
    "Settings",
    "Shot",
    "Sink",
    "SinkSettings",
    "SiteName",
    "Size",
    "Skeleton",
    "SourceState",
    "Summary",
    "Terminal",
    "TlsSettings",
    "UnreachableError",
    "Utility",
    "Verdict",
    "View",
    "Zone",
    "ZoneRole",
    "cut_edges",
    "doubt_about",
    "foot_region",
    "ground_point",
    "hookimpl",
    "provides",
    "read_secret",
]
