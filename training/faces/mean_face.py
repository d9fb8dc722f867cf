"""Makes the mean face, and the table of its symmetry: `python -m training.faces.mean_face`."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from coopd.api import Frame
from coopd.api.readings import Face
from coopd.api.toolkit import Floats
from coopd.config.load import load
from coopd.perception.face import FaceReader
from coopd.perception.face.mesh import region_of
from coopd.pictures import read_picture
from testbed import london
from testbed.data import ROOT

TWINS = ROOT / "coopd/perception/face/twins.txt"
MEAN_FACE = ROOT / "plugins/coopd_plugins/head_pose/mean_face.csv"
EYE_DISTANCE_MM = 63.0
CREDIT = (
    "x, y, depth in mm. The mean of the London Set (DeBruine & Jones, CC BY 4.0), mirrored too."
)


def levelled(face: Face) -> Floats:
    """The mesh centred, with its eyes level and a standard distance apart."""
    points = (face.landmarks - face.landmarks.mean(axis=0)) * EYE_DISTANCE_MM / face.eye_distance_px
    return np.asarray(
        Rotation.from_euler("z", -region_of(face).angle_rad).apply(points), np.float32
    )


def main() -> None:
    reader = FaceReader(load())
    meshes = []
    for file in london.training_files():
        image = read_picture(file)
        meshes += [
            levelled(reader.find_all(Frame.of(i))[0]) for i in (image, image[:, ::-1].copy())
        ]
    mean = np.mean(meshes, axis=0)
    _, twins = linear_sum_assignment(cdist(mean * (-1, 1, 1), mean, "sqeuclidean"))
    np.savetxt(TWINS, twins.reshape(-1, 18), "%d", header="Each mesh point's mirror image.")
    symmetric = (mean + mean[twins] * (-1, 1, 1)) / 2
    np.savetxt(MEAN_FACE, symmetric - symmetric.mean(axis=0), "%.2f", ",", header=CREDIT)


if __name__ == "__main__":
    main()
