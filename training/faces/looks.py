"""What a clear face may have: any skin tone, a beard, glasses, make-up, wrinkles, lowered lids."""

import cv2
import numpy as np

from training.faces.canvas import Array, Canvas, X, Y, floats, oval, shape, soft, tinted
from training.faces.sitters import SIZE

OUTLINE = [10, 297, 284, 389, 454, 361, 397, 379, 400, 152, 176, 150, 172, 132, 234, 162, 54, 67]
JAW = [361, 397, 379, 400, 152, 176, 150, 172, 132]
LIPS = [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91]
MOUTH_GAP = [78, 81, 13, 311, 308, 402, 14, 178]
MOUSTACHE = [57, 92, 98, 2, 327, 322, 287, 270, 0, 40]
GOATEE = [216, 98, 2, 327, 436, 430, 400, 152, 176, 210]
FOLDS = [[129, 203, 216, 212], [358, 423, 436, 432], [117, 119, 121, 128], [346, 348, 350, 357]]


def move_lids(canvas: Canvas, opening: float) -> None:
    """Stretch the lids over the eyes, until this share of their gap is left."""
    rows, lashes = Y.copy(), []
    upper_share = canvas.between(0.6, 1.15) if opening == 0 else canvas.between(0.1, 0.6)
    for upper, lower in canvas.sitter.lids:
        columns = np.arange(int(upper[0, 0]), int(upper[-1, 0]) + 1)
        tops = np.interp(columns + 0.5, *upper.T) - 1.3
        bottoms = np.maximum(np.interp(columns + 0.5, *lower.T) + 0.2, tops + 0.1)
        closing = (bottoms - tops) * (1 - opening)
        new_tops, new_bottoms = tops + closing * upper_share, bottoms - closing * (1 - upper_share)
        for x, top, bottom, new_top, new_bottom in zip(
            columns, tops, bottoms, new_tops, new_bottoms, strict=True
        ):
            y = Y[:, 0]
            above = np.interp(y, [0, top - 7, new_top - 1.5, new_top], [0, top - 7, top - 2.5, top])
            below = np.interp(y, [new_bottom, bottom + 9, SIZE], [bottom, bottom + 9, SIZE])
            rows[:, x] = np.where(y <= new_top, above, np.where(y >= new_bottom, below, y))
        lashes.append(np.column_stack([columns, new_tops]))
    canvas.pixels = cv2.remap(canvas.pixels, X, rows, cv2.INTER_LINEAR)
    width, darkness = canvas.between(1, 2.5), canvas.between(0, 0.7)
    for line in lashes:
        canvas.shade(1 - soft(shape(line, width=width), 0) * darkness)
        if opening == 0:  # A closed eye's lashes hang below its line.
            fan = soft(shape(np.add(line, (0, width)), width=2 * width), 0)
            canvas.shade(1 - fan * np.clip(darkness + canvas.clouds(170, 20) * 0.3, 0, 1) * 0.6)


def vary(canvas: Canvas) -> None:
    for look, share in (
        (skin_tone, 0.4),
        (wrinkles, 0.3),
        (make_up, 0.25),
        (open_mouth, 0.1),
        (beard, 0.25),
        (surroundings, 0.7),
        (clear_glasses, 0.38),
    ):
        if canvas.chance(share):
            look(canvas)


def skin_tone(canvas: Canvas) -> None:
    bare = 1 - shape(canvas.points[MOUTH_GAP])
    for upper, lower in canvas.sitter.lids:
        bare -= shape(np.vstack([upper, lower[::-1]]))
    tone = canvas.between(0.45, 1.25) ** floats([0.9, 1.05, 1.15])
    canvas.pixels *= 1 + tinted(soft(bare, 0), tone - 1)


def wrinkles(canvas: Canvas) -> None:
    lines = canvas.points[np.array(FOLDS)] + canvas.rng.normal(0, 1.2, (len(FOLDS), 4, 2))
    folds = soft(shape(lines, width=2), 0.7) * canvas.between(0, 0.5)
    creases = np.exp(-np.abs(canvas.clouds(*canvas.rng.integers(10, 50, 2))) * 6)
    grain = canvas.clouds(120) * canvas.between(0, 0.05) + canvas.clouds(25) * 0.03
    canvas.shade(1 - folds - creases * canvas.between(0, 0.15) + grain)


def make_up(canvas: Canvas) -> None:
    lips = soft(shape(canvas.points[LIPS]) - shape(canvas.points[MOUTH_GAP]), 0)
    red = floats([canvas.between(0.7, 1.3), *canvas.rng.uniform(0.15, 0.9) * floats([1, 1.2])])
    canvas.pixels *= 1 + tinted(lips, red - 1)
    shadow, liner = canvas.between(0, 0.8), canvas.between(0, 0.9)
    colour = canvas.colour() * 0.6
    for upper, lower in canvas.sitter.lids:
        eye = np.vstack([upper, lower[::-1]])
        lid = soft(shape(upper - (0, 3), width=6), 1.5) * (1 - shape(eye))
        canvas.paint(lid * shadow, colour)
        canvas.shade(1 - soft(shape(eye, width=2, closed=True), 0) * liner)


def open_mouth(canvas: Canvas) -> None:
    """Drop the jaw, as in speech or a laugh."""
    (left, _), (right, _), (_, middle) = canvas.points[[78, 308, 14]]
    drop = canvas.between(3, 14)
    lens = np.sqrt(np.clip(1 - ((X - (left + right) / 2) / ((right - left) / 2)) ** 2, 0, 1))
    line = np.interp(X[0], *canvas.points[[78, 178, 14, 402, 308]].T).astype(np.float32) - 2
    shift = drop * (lens + (soft(lens, 12) - lens) * np.clip((Y - middle) / 25, 0, 1)) * (line < Y)
    canvas.pixels = cv2.remap(canvas.pixels, X, np.maximum(Y - shift, np.minimum(Y, line)), 1)
    gap = soft(((line < Y) & (Y - shift < line)).astype(np.float32), 0)
    canvas.paint(gap, floats([1, 0.35, 0.35]) * canvas.between(0.05, 0.45))


def beard(canvas: Canvas) -> None:
    points = canvas.points
    jaw = points[JAW] + np.outer(np.hanning(len(JAW)), (0, canvas.between(0, 25)))
    cheeks = points[[234, 187, 206, 98, 2, 327, 426, 411, 454]] + (0, canvas.between(-2, 3))
    style = canvas.rng.choice(3, p=[0.55, 0.2, 0.25])
    area = shape((np.vstack([cheeks, jaw]), points[GOATEE], points[MOUSTACHE])[style])
    area *= 1 - shape(points[LIPS] + (0, canvas.between(0, 2)))
    overhang = shape(points[MOUSTACHE] + (0, canvas.between(0, 4)))
    area = soft(np.maximum(area, overhang), canvas.between(0.7, 2.5))
    ragged = np.clip(area * (canvas.between(0.6, 1.4) + canvas.clouds(150, 60) * 0.3), 0, 1)
    canvas.paint(ragged, canvas.hair(canvas.hair_colour()))


def surroundings(canvas: Canvas) -> None:
    """Hair, a scarf or a room in place of the studio's wall."""
    outline = canvas.points[OUTLINE]
    outline = outline.mean(axis=0) + (outline - outline.mean(axis=0)) * canvas.between(0.95, 1.25)
    outside = 1 - soft(shape(outline), canvas.between(0.5, 3))
    canvas.paint(
        outside, canvas.hair(canvas.hair_colour()) if canvas.chance(0.4) else canvas.material()
    )


def lenses(canvas: Canvas, half_heights: tuple[float, float]) -> tuple[Array, Array]:
    """The masks of a pair of lenses, and of their frame."""
    eyes = canvas.points[[[33, 133], [362, 263]]].mean(axis=1)
    radii = floats([canvas.between(18, 26), canvas.between(*half_heights)])
    lens = oval((0, 0), radii, canvas.between(2, 4.5))
    lens[:, 1] += np.maximum(lens[:, 1], 0) * lens[:, 0] / radii[0] * canvas.between(-0.1, 0.4)
    offset = floats([max(radii[0] - 22, 0) + 1, radii[1] * canvas.between(-0.15, 0.45)])
    eyes = np.add(eyes, (canvas.between(-3, 3), 0))
    pair = np.stack([eyes[0] + (lens + offset) * (-1, 1), eyes[1] + lens + offset])
    y = eyes[:, 1].mean() - canvas.between(0, 5)
    (a, c), (b, d) = pair[..., 0].min(axis=1), pair[..., 0].max(axis=1)
    bars = [[(a - 12, y - 2), (a, y)], [(b, y), (c, y)], [(d, y), (d + 12, y - 2)]]
    width = int(canvas.rng.choice([1, 1, 2, 3, 4]))
    frame = np.maximum(shape(pair, width=width, closed=True), shape(bars, width=width))
    return shape(pair), soft(frame, 0)


def clear_glasses(canvas: Canvas) -> None:
    glass, frame = lenses(canvas, (9, 20))
    canvas.shade(1 - glass * canvas.between(0, 0.18) - np.roll(soft(frame, 1), 4, 0) * 0.2)
    glare = np.clip(canvas.clouds(25) - 1, 0, 1) * canvas.between(0, 0.7) + canvas.between(0, 0.25)
    canvas.paint(glass * glare, 0.75 + canvas.colour() / 4)
    colour = canvas.colour() * (0.2 if canvas.chance(0.5) else 1)
    canvas.paint(frame * canvas.between(0.6, 1), colour)
