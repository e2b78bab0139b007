"""Writes signatures.tflite, a network with two signatures, and what TensorFlow Lite computes with it."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

random = np.random.default_rng(1)
weights = random.normal(size=(8, 4)).astype(np.float32)
row = tf.TensorSpec([1, 8])
module = tf.Module()
module.mix = tf.function(lambda left, right: {"total": left + right, "product": left * right})
module.project = tf.function(lambda x: {"y": tf.matmul(x, weights)})
INPUTS = {"mix": ("left", "right"), "project": ("x",)}


def samples() -> Any:
    for key, names in INPUTS.items():
        for _ in range(20):
            yield key, {name: random.uniform(-1, 1, (1, 8)).astype(np.float32) for name in names}


functions = [module.mix.get_concrete_function(row, row), module.project.get_concrete_function(row)]
saved = tempfile.TemporaryDirectory()
tf.saved_model.save(module, saved.name, dict(zip(INPUTS, functions)))
converter = tf.lite.TFLiteConverter.from_saved_model(saved.name)
converter.optimizations = [tf.lite.Optimize.DEFAULT]
converter.representative_dataset = samples
converter.inference_input_type = converter.inference_output_type = tf.int8
content = converter.convert()
Path(__file__).with_name("signatures.tflite").write_bytes(content)

reference = tf.lite.experimental.OpResolverType.BUILTIN_REF
interpreter = tf.lite.Interpreter(model_content=content, experimental_op_resolver_type=reference)
values: dict[str, Any] = {}
for key, names in INPUTS.items():
    inputs = {name: random.integers(-128, 128, (1, 8), np.int8) for name in names}
    values |= inputs | interpreter.get_signature_runner(key)(**inputs)
np.savez(Path(__file__).with_name("signatures.npz"), **values)
