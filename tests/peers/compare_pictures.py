"""Compares the pictures that npusim decodes and resizes with Pillow's decoding and tf.image.resize."""

import itertools
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image

NPUSIM = Path(os.environ.get("NPUSIM", "build/npusim")).resolve()
KINDS = ["RGB.png", "RGBA.png", "L.png", "LA.png", "P.png", "1.png", "RGB.jpg", "L.jpg", "CMYK.jpg"]
METHODS = {"bilinear": ("bilinear", False), "antialiased": ("bilinear", True), "nearest": ("nearest", False)}
NETWORK = {"inputs": [{"shape": [1, 48, 64, 3], "type": "float32"}], "layers": [{"op": "RESHAPE", "shape": [1, -1]}]}

random = np.random.default_rng(1)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    Path("set").mkdir()
    Path("net.json").write_text(json.dumps(NETWORK))
    for number, kind in itertools.product(range(10), KINDS):
        pixels = random.integers(0, 256, (*random.integers(5, 300, 2), 3), np.uint8)
        Image.fromarray(pixels).convert(kind.split(".")[0]).save(f"set/{number}{kind}", progressive=number % 2)
    for name, (method, antialias) in METHODS.items():
        options = f"--input set --normalise 0..255 --resize stretch --interpolation {name} --output-dir out --json -"
        done = subprocess.run([NPUSIM, "ref", "net.json", *options.split()], check=True, capture_output=True)
        files = json.loads(done.stdout)["sample_files"]
        pictures = [np.asarray(Image.open(f"set/{file}").convert("RGB"), np.float32) for file in files]
        theirs = np.stack([tf.image.resize(picture, (48, 64), method, antialias=antialias) for picture in pictures])
        difference = np.abs(np.load("out/output_0.npy").reshape(theirs.shape) - theirs)
        print(f"{name}: {len(files)} pictures, at most {difference.max():.4f} of 255 apart")
