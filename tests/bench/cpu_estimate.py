"""Holds the CPU estimate and export's arena against Arm's inference runner under `npusim boot`.

Usage: cpu_estimate.py NPUSIM RUNNER.axf MODEL.tflite...    Each model runs as it is, compiled or not.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any


def report(npusim: str, work: Path, *words: str) -> tuple[Any, str]:
    """A command's JSON, and what it printed."""
    path = work / "report.json"
    path.unlink(missing_ok=True)
    done = subprocess.run([npusim, *words, "--json", str(path)], capture_output=True, check=False)
    return json.loads(path.read_text()) if path.exists() else None, done.stdout.decode(errors="replace")


def compare(npusim: str, runner: str, model: str, work: Path) -> str:
    """One line of the table."""
    booted, uart = report(npusim, work, "boot", runner, "--load", f"{model}@0x90000000", "--time-limit", "300s")
    used = re.search(r"size used: (\d+)", uart)
    if not booted or not booted["calls"] or not used or "Inference completed" not in uart:
        return "the runner cannot run it"
    # A source network is held to the CPU, as it was in the runner.
    kinds = ",".join(set(re.findall(r"Operator \d+: ([A-Z_0-9]+)", uart)))
    options = [] if booted["streams"] else ["--ignore-ops", kinds, "--disable", "fold-constants"]
    estimate = report(npusim, work, "run", model, "--timing-only", *options)[0]["cpu_estimate"]
    arena = report(npusim, work, "export", model, "--symbol", "m", "--output-dir", str(work), *options)[0]
    counted = booted["calls"][0]["instructions"]
    return (
        f"{counted:>13,} instructions, estimate x{estimate['instructions'] / counted:.2f}, "
        f"{estimate['operators_left_out']} left out; arena {int(used[1]):,} of {arena['runtime_arena_bytes']:,}"
    )


def main() -> None:
    """Prints the table."""
    npusim, runner, *models = sys.argv[1:]
    with tempfile.TemporaryDirectory() as work:
        for model in models:
            print(f"{compare(npusim, runner, model, Path(work))}  {model}", flush=True)


if __name__ == "__main__":
    main()
