"""Drawn things that hide a part of a face."""

import numpy as np

from training.faces.canvas import Array, Canvas, X, Y, floats, oval, shape, soft, spread, tinted
from training.faces.looks import JAW, lenses
from training.faces.sitters import SIZE

TARGETS = [13, 13, 14, 17, 17, 61, 291, 1, 205, 425, 187, 411, 147, 376, 159, 386, 151]
"""Where hands and objects go: most often to the mouth."""
SURGICAL_BLUE = floats([0.6, 0.78, 0.9])


def mask(canvas: Canvas) -> None:
    """A surgical or cloth mask or a scarf, sometimes worn under the nose."""
    points = canvas.points
    peak = points[canvas.rng.choice([6, 197, 195, 5, 164], p=[0.25, 0.3, 0.25, 0.1, 0.1])]
    sag = canvas.between(0, 16)
    left, right = (floats([points[side, 0], peak[1] + sag + 4]) for side in (234, 454))
    cheeks = floats([peak, peak]) + floats([(-25, sag * 0.6), (25, sag * 0.6)])
    top = np.vstack([left, cheeks[0], peak, cheeks[1], right])
    jaw = points[JAW] + np.outer(np.hanning(len(JAW)), (0, canvas.between(0, 14)))
    if canvas.chance(0.15):
        jaw = np.vstack([np.add(right, (25, 5)), [(SIZE, SIZE), (0, SIZE)], np.add(left, (-25, 5))])
    outline = np.vstack([top, jaw])
    outline[:, 0] = peak[0] + (outline[:, 0] - peak[0]) * canvas.between(0.85, 1.08)
    cloth = tinted(np.ones_like(X), SURGICAL_BLUE) if canvas.chance(0.15) else canvas.material()
    bow = ((X - peak[0]) / 50) ** 2 * canvas.between(-8, 10) + canvas.clouds(6) * 1.5
    pleats = ((Y + bow) / canvas.between(9, 22) % 1 - 0.5) * canvas.chance(0.4)
    seam = np.tanh((X - peak[0]) / canvas.between(1, 25)) * canvas.between(-0.2, 0.2)
    folds = canvas.clouds(*canvas.rng.integers(5, 22, 2)) * canvas.between(0.01, 0.14)
    relief = np.exp(pleats * canvas.between(0.05, 0.4) + seam + folds)
    canvas.solid(shape(outline), cloth * spread(relief), canvas.between(2, 10))


def sunglasses(canvas: Canvas) -> None:
    """Black, mirrored, or tinted and lighter toward the bottom."""
    glass, frame = lenses(canvas, (11, 24))
    downward = np.clip((Y - canvas.points[168, 1] + 8) / 30, 0, 1)
    through = canvas.between(0, 0.35) * canvas.chance(0.7) + downward * canvas.between(0, 0.6) ** 2
    tint = canvas.between(0.55, 1) ** floats([-0.5, 0.5, 1] if canvas.chance(0.7) else [1, 0, 0])
    canvas.shade(1 - np.roll(soft(glass, 2), 4, 0) * canvas.between(0, 0.4))
    mirrored = canvas.between(0.3, 1) if canvas.chance(0.3) else canvas.between(0, 0.25)
    glints = np.clip(canvas.clouds(40) * 2 - 2.5, 0, 1) * canvas.chance(0.4)
    reflection = soft(canvas.material(), canvas.between(0, 2)) * mirrored + spread(glints * 0.6)
    canvas.paint(glass, canvas.pixels * tinted(through, tint) + reflection, covers=True)
    canvas.paint(frame, canvas.colour() * (0.15 if canvas.chance(0.6) else 1))


def hand(canvas: Canvas) -> None:
    """An open hand, a fist or one raised finger, in the face's own skin tone."""
    target = _target(canvas)
    angle = canvas.rng.normal(0, 0.8) + (SIZE / 2 - target[0]) / 150
    along = floats([np.sin(angle), -np.cos(angle)])
    across = floats([-along[1], along[0]]) * canvas.rng.choice([-1, 1])
    width = canvas.between(11, 18)
    poses = [[4.2, 4.7, 4.4, 3.5], [1.7, 1.9, 1.7, 1.4], [4.5, 1.6, 1.4, 1.2], [4, 4.3, 2, 1.5]]
    lengths = width * floats(poses[canvas.rng.choice(4, p=[0.4, 0.25, 0.25, 0.1])])
    knuckle = target - along * lengths[0] * canvas.between(0.2, 0.9)
    tone = canvas.skin() * canvas.between(0.8, 1.2) * canvas.rng.normal(1, 0.025, 3)
    skin = tinted(np.exp(canvas.clouds(14) * 0.05 + canvas.clouds(90) * 0.02), tone)
    middle = knuckle + across * 1.5 * width
    palm = [middle - along * width * 1.5, middle - along * width * 9]
    canvas.solid(shape(palm, width=4.2 * width), skin, 9)
    fan, curl = canvas.between(0, 0.2), canvas.rng.normal(0, 0.25)
    for number in canvas.rng.permutation(4):
        base = knuckle + across * number * width * 0.97
        heading = along + across * fan * (number - 1)
        joint = base + heading * lengths[number] * 0.55
        tip = joint + (heading + across * curl) * lengths[number] * 0.45
        _finger(canvas, np.stack([base, joint, tip]), width, skin)


def _finger(canvas: Canvas, bones: Array, width: float, skin: Array) -> None:
    base, joint, tip = bones
    heading = (tip - joint) / np.linalg.norm(tip - joint)
    outline = np.maximum(shape([base, joint], width=width), shape([joint, tip], width=width * 0.87))
    rooted = np.clip(((X - base[0]) * heading[0] + (Y - base[1]) * heading[1]) / width + 0.6, 0, 1)
    across = floats([-heading[1], heading[0]]) * width * 0.3
    creases = [[at - across, at + across] for at in (joint, joint + heading * 2, (joint + tip) / 2)]
    nail = shape([tip - heading * width * 0.35, tip], width=width * 0.55)
    marks = 1 - shape(creases, width=1) * canvas.between(0, 0.2) + nail * canvas.between(-0.1, 0.25)
    canvas.solid(outline * rooted, skin * spread(marks), width / 4)


def held_object(canvas: Canvas) -> None:
    """A cup, a phone, a fruit, a card."""
    radii = 9 * 4.5 ** canvas.rng.random() * np.exp(canvas.rng.normal(0, 0.3, 2))
    outline = oval((0, 0), radii, int(canvas.rng.choice([2, 2, 4, 12])))
    outline *= 1 + canvas.rng.normal(0, 0.12 * canvas.chance(0.3), (len(outline), 1))
    angle = canvas.between(0, np.pi)
    outline = outline @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    centre = _target(canvas) + canvas.rng.normal(0, 0.3, 2) * radii
    paint = canvas.material() * spread(np.exp(canvas.clouds(10) * 0.1))
    canvas.solid(shape(outline + centre), paint, canvas.between(1, 10))


def fringe(canvas: Canvas) -> None:
    """Hair or a hat, down to the brows."""
    _hang(canvas, canvas.between(-25, 4), canvas.rng.normal(0, 0.15))


def hair_over_face(canvas: Canvas) -> None:
    """Hair or a hat, over the eyes or across one side."""
    _hang(canvas, canvas.between(-15, 28), canvas.between(-3, 3) * canvas.chance(0.6))


def _hang(canvas: Canvas, below_brows_px: float, slope: float) -> None:
    x, y = canvas.points[9] + (0, below_brows_px)
    edge = y + (X - x) * slope + ((X - x) / 50) ** 2 * canvas.between(0, 15) - Y
    if canvas.chance(0.6):
        strands = canvas.clouds(90, 5) * canvas.between(2, 7)
        canvas.solid(np.clip((edge + strands) / 6, 0, 1), canvas.hair(canvas.hair_colour()), 2)
    else:
        canvas.solid(np.clip(edge, 0, 1), canvas.material(), 4)


def _target(canvas: Canvas) -> Array:
    return np.asarray(canvas.points[canvas.rng.choice(TARGETS)] + canvas.rng.normal(0, 5, 2))


def cover(canvas: Canvas) -> None:
    for thing, share in (
        (fringe, 0.08),
        (hair_over_face, 0.06),
        (sunglasses, 0.13),
        (mask, 0.15),
        (held_object, 0.18),
        (hand, 0.25),
    ):
        if canvas.chance(share):
            thing(canvas)
