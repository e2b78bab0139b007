"""Remakes the evidence: TensorFlow Lite's outputs for each network, and the files that each `streams.json` lists.

    python tests/evidence/remake.py [NETWORK...]

It needs build/npusim, numpy, tensorflow 2.19.1 and Vela 5.2.0. npusim only turns each JSON network into a .tflite.
"""

import argparse
import importlib
import json
import os
import subprocess
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

lite: Any = importlib.import_module("tensorflow.lite.python.interpreter")
flatbuffer_utils: Any = importlib.import_module("tensorflow.lite.tools.flatbuffer_utils")
NPUSIM = os.environ.get("NPUSIM", "build/npusim")
EVIDENCE = Path(__file__).parent


def run(*command: str | Path) -> None:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")


def write_source(network: Path, scratch: Path) -> Path:
    """Compiling with every operator left on the CPU gives the plain network, but for a memory plan."""
    text = json.loads(network.read_text())
    operators = {layer["op"] for graph in [text, *text.get("subgraphs", [])] for layer in graph["layers"]}
    run(NPUSIM, "compile", network, "--ignore-ops", ",".join(operators), "--output-dir", scratch)
    model = flatbuffer_utils.read_model(str(scratch / "network_vela.tflite"))
    for entry in model.metadata:
        model.buffers[entry.buffer].data = None
    model.metadata = []
    source = scratch / "source.tflite"
    flatbuffer_utils.write_model(model, str(source))
    return source


def write_vectors(source: Path, folder: Path) -> None:
    generator = np.random.default_rng(zlib.crc32(folder.name.encode()))
    interpreter = lite.Interpreter(str(source), experimental_op_resolver_type=lite.OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    for stale in folder.glob("*.npy"):
        stale.unlink()
    for number, detail in enumerate(interpreter.get_input_details()):
        limits = np.iinfo(detail["dtype"])
        values = generator.integers(limits.min, limits.max, detail["shape"], endpoint=True).astype(detail["dtype"])
        interpreter.set_tensor(detail["index"], values)
        np.save(folder / f"input_{number}.npy", values)
    interpreter.invoke()
    for number, detail in enumerate(interpreter.get_output_details()):
        np.save(folder / f"expected_{number}.npy", interpreter.get_tensor(detail["index"]))


def write_stream(source: Path, entry: dict[str, str], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        options = entry.get("options", "").split()
        run("vela", source, "--accelerator-config", entry["npu"], "--output-dir", scratch, *options)
        (compiled,) = (file for file in Path(scratch).iterdir() if file.suffix in (".tflite", ".npz"))
        stem = ".".join(entry[key] for key in ("network", "npu", "variant") if key in entry)
        (folder / (stem + compiled.suffix)).write_bytes(compiled.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", help="folders of tests/evidence/networks; by default, all")
    names = parser.parse_args().networks or sorted(folder.name for folder in (EVIDENCE / "networks").iterdir())
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            folder = EVIDENCE / "networks" / name
            source = write_source(folder / "network.json", Path(scratch))
            write_vectors(source, folder)
            for listing in EVIDENCE.glob("*/streams.json"):
                for entry in json.loads(listing.read_text()):
                    if entry["network"] == name:
                        write_stream(source, entry, listing.parent)


if __name__ == "__main__":
    main()
