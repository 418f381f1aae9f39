"""Object detection: y is a box (top, bottom, left, right), and the search covers every box.

The scenes are generated with a seed: a piece of scikit-image's photograph of a cat is pasted on a
piece of another of its photographs. Test scenes come from halves that training never sees.
Usage: python examples/detection.py [PICTURE]
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import vq
from scipy.ndimage import gaussian_gradient_magnitude
from skimage import data

from fasttag import StructuredPerceptron

SIDE = 32
STARTS, STOPS = np.triu_indices(SIDE + 1, 1)  # every run of rows, or of columns
AREAS = np.outer(STOPS - STARTS, STOPS - STARTS)  # of every box
TYPICAL_AREA = 200


@dataclass
class Scene:
    """Maps of shape (SIDE, SIDE, channels)."""

    image: np.ndarray
    colours: np.ndarray
    counted: dict[str, np.ndarray]


def features(scene, box):
    top, bottom, left, right = box
    area = (bottom - top) * (right - left)
    inside = scene.colours[top:bottom, left:right].sum(axis=(0, 1))
    outside = scene.colours.sum(axis=(0, 1)) - inside
    return {
        "colour inside": inside / area,
        "colour outside": outside / max(SIDE**2 - area, 1),
        "size": area / TYPICAL_AREA,
        "log size": np.log(area / TYPICAL_AREA),
    } | {
        name: values[top:bottom, left:right].sum(axis=(0, 1)) / TYPICAL_AREA
        for name, values in scene.counted.items()
    }


def box_sums(pixels):
    """The sum inside every box, from the corners of the integral image."""
    integral = np.pad(pixels.cumsum(0).cumsum(1), (1, 0))
    strips = integral[STOPS] - integral[STARTS]
    return strips[:, STOPS] - strips[:, STARTS]


def box_scores(scene, weights):
    """w · φ for every box. Weighting the channels first leaves three integral images."""

    def weighted(name, values):
        return values @ [weights[name, channel] for channel in range(values.shape[2])]

    outside = weighted("colour outside", scene.colours)
    counted = sum(weighted(*item) for item in scene.counted.items()) + weights["size"]
    return (
        box_sums(weighted("colour inside", scene.colours)) / AREAS
        + (outside.sum() - box_sums(outside)) / np.maximum(SIDE**2 - AREAS, 1)
        + box_sums(counted) / TYPICAL_AREA
        + weights["log size"] * np.log(AREAS / TYPICAL_AREA)
    )


def best_box(scores):
    rows, columns = np.unravel_index(scores.argmax(), scores.shape)
    return STARTS[rows], STOPS[rows], STARTS[columns], STOPS[columns]


def argmax(scene, weights):
    return best_box(box_scores(scene, weights))


def iou(one, other):
    """Intersection over union. The edges of `other` may be arrays."""
    height = np.maximum(0, np.minimum(one[1], other[1]) - np.maximum(one[0], other[0]))
    width = np.maximum(0, np.minimum(one[3], other[3]) - np.maximum(one[2], other[2]))
    areas = sum((bottom - top) * (right - left) for top, bottom, left, right in (one, other))
    return height * width / (areas - height * width)


def loss(true_box, box):
    return 1 - iou(true_box, box)


def loss_augmented_argmax(scene, true_box, weights):
    every_box = STARTS[:, None], STOPS[:, None], STARTS, STOPS
    return best_box(box_scores(scene, weights) + loss(true_box, every_box))


def edges(image):
    """Per-pixel features of your own go here: a network's activations, say."""
    return np.dstack([gaussian_gradient_magnitude(image.mean(axis=2), s) * 10 for s in (0.5, 1)])


def patches(image):
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), "edge")
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3, 3)).reshape(-1, 27)


def describe(image, codebook, pixel_features):
    colours = np.minimum(image * 4, 3).astype(int) @ (16, 4, 1)
    words = vq(patches(image), codebook)[0].reshape(SIDE, SIDE)  # the nearest patch of the codebook
    counted = {"word": np.eye(len(codebook), dtype=bool)[words], "own": pixel_features(image)}
    return Scene(image, np.eye(64, dtype=bool)[colours], counted)


def generate(n, rng, half):
    """Images and boxes, from the top (0) or bottom (1) half of each photograph."""
    photos = data.chelsea(), data.astronaut(), data.coffee(), data.rocket()
    cat, *others = (np.array_split(photo[::4, ::4] / 255, 2)[half] for photo in photos)

    def piece(photo, height, width):
        top, left = rng.integers(np.subtract(photo.shape[:2], (height, width)))
        return photo[top : top + height, left : left + width]

    images, boxes = [], []
    for i in range(n):
        height, width = rng.integers(8, 21, 2)
        top, left = rng.integers((SIDE - height + 1, SIDE - width + 1))
        images.append(piece(others[i % len(others)], SIDE, SIDE).copy())
        images[-1][top : top + height, left : left + width] = piece(cat, height, width)
        boxes.append((top, top + height, left, left + width))
    return images, boxes


def draw(images, true_boxes, boxes, path):
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    figure = Figure((9, 3.9), layout="constrained")
    for axes, image, *pair in zip(
        figure.subplots(2, 6).flat, images, true_boxes, boxes, strict=False
    ):
        axes.imshow(image, extent=(0, SIDE, SIDE, 0))
        for (top, bottom, left, right), style in zip(pair, ("white", "cyan"), strict=True):
            size = right - left, bottom - top
            axes.add_patch(Rectangle((left, top), *size, fill=False, color=style, linewidth=1.5))
        axes.set(title=f"IoU {iou(*pair):.2f}", xticks=[], yticks=[])
    figure.supxlabel("The first test scenes. White: the true box. Cyan: predicted.", fontsize=10)
    figure.savefig(path, dpi=80)


def main(picture=None, n_scenes=150, pixel_features=edges):
    rng = np.random.default_rng(0)
    images, y = generate(n_scenes, rng, half=0)
    test_images, y_test = generate(n_scenes, rng, half=1)
    codebook = rng.choice(np.concatenate([patches(image) for image in images]), 100)
    X, X_test = ([describe(i, codebook, pixel_features) for i in s] for s in (images, test_images))

    model = StructuredPerceptron(
        features,
        argmax=argmax,
        loss=loss,
        loss_augmented_argmax=loss_augmented_argmax,
        average=True,
        shuffle=True,
        patience=2,
    )
    n_dev = n_scenes // 5
    model.fit(X[n_dev:], y[n_dev:], X[:n_dev], y[:n_dev])
    boxes = model.predict(X_test)

    scores = {
        "the mean training box": np.mean([iou(box, np.mean(y, axis=0)) for box in y_test]),
        "perceptron": np.mean(list(map(iou, y_test, boxes))),
    }
    for name, score in scores.items():
        print(f"{name:24} mean IoU {score:.3f}")
    if picture:
        draw(test_images, y_test, boxes, picture)
    return scores


if __name__ == "__main__":
    main(*sys.argv[1:])
