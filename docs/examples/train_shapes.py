"""Trains the walkthrough's shapes.tflite on drawn shapes, and writes other such drawings to shapes/."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

HERE = Path(__file__).parent
CLASSES = ["circle", "cross", "square", "triangle"]
random = np.random.default_rng(1)


def draw(shape: str) -> Any:
    """48 x 48 grey pixels: the shape at any angle, with a bar across it."""
    rows, columns = np.mgrid[-1:1:48j, -1:1:48j]
    centre, size, angle = random.uniform(-0.3, 0.3, 2), random.uniform(0.3, 0.6), random.uniform(0, 2 * np.pi)
    point = (columns - centre[0] + 1j * (rows - centre[1])) * np.exp(1j * angle) / size
    x, y = point.real, point.imag
    inside = {
        "circle": abs(point) < 1,
        "cross": (np.minimum(abs(x), abs(y)) < 0.3) & (np.maximum(abs(x), abs(y)) < 1.1),
        "square": np.maximum(abs(x), abs(y)) < 0.85,
        "triangle": (y > -0.6) & (y < 1.2 - abs(x) * 3**0.5),
    }[shape]
    bar = abs(rows + random.uniform(-1, 1) * columns - random.uniform(-0.7, 0.7)) < 0.05
    return np.where(inside ^ bar, random.integers(150, 256), random.integers(0, 90)).astype(np.uint8)[..., None]


labels = random.integers(0, len(CLASSES), 8000)
pictures = tf.image.resize(np.stack([draw(CLASSES[label]) for label in labels]), (32, 32)).numpy() / 255

tf.keras.utils.set_random_seed(1)
layers = tf.keras.layers
model = tf.keras.Sequential(
    [
        layers.Input((32, 32, 1)),
        *(layers.Conv2D(filters, 3, strides=2, padding="same", activation="relu") for filters in (16, 16, 32)),
        layers.AveragePooling2D(4),
        layers.Reshape((32,)),
        layers.Dense(len(CLASSES), activation="softmax"),
    ]
)
model.compile(tf.keras.optimizers.Adam(0.006), "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(pictures, labels, batch_size=64, epochs=16, verbose=2)

function = tf.function(model).get_concrete_function(tf.TensorSpec((1, 32, 32, 1), name="picture"))
converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
converter.optimizations = [tf.lite.Optimize.DEFAULT]
converter.representative_dataset = lambda: ([picture[None]] for picture in pictures[:200])
converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
converter.inference_input_type = converter.inference_output_type = tf.int8
(HERE / "shapes.tflite").write_bytes(converter.convert())

for name in CLASSES:
    (HERE / "shapes" / name).mkdir(parents=True, exist_ok=True)
    for number in range(10):
        (HERE / "shapes" / name / f"{number}.png").write_bytes(tf.io.encode_png(draw(name), 9).numpy())
