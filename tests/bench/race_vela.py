"""Prints the race of docs/results.md: Vela's streams and npusim's, timed on the same simulator."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from timing_accuracy import FITTED

PLATFORMS = Path(__file__).parents[2] / "models" / "platforms"


@dataclass
class Entry:
    """One network, compiled by both for speed and for size."""

    name: str
    fast: tuple[Path, Path]  # Vela's, then npusim's
    small: tuple[Path, Path]


@dataclass
class Race:
    npusim: Path
    npu: str
    work: Path

    @property
    def kit(self) -> str:
        return "corstone-320" if "u85" in self.npu else "corstone-300"

    @property
    def system_config(self) -> str:
        _, product, macs = self.npu.split("-")
        dram = "Low" if int(macs) <= 256 else "Mid" if int(macs) <= 1024 else "High"
        others = {"u55": "Ethos_U55_High_End_Embedded", "u65": "Ethos_U65_High_End"}
        return others.get(product, f"Ethos_U85_SYS_DRAM_{dram}")

    def report(self, stream: Path, platform: str = "") -> Any:
        command = [str(self.npusim), "run", str(stream), "--timing-only", "--json", "-"]
        command += ["--platform", platform or self.kit]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    def compile(self, program: list[str], model: Path, *options: str) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.work))
        target = ["--accelerator-config", self.npu, "--config", "Arm/vela.ini", "--system-config", self.system_config]
        target += ["--memory-mode", "Shared_Sram" if "u55" in self.npu else "Dedicated_Sram_384KB"]
        command = [*program, str(model), "--output-dir", str(folder), *target, *options]
        subprocess.run(command, capture_output=True, check=True)
        return folder / f"{model.stem}_vela.tflite"

    def enter(self, model: Path) -> Entry | None:
        """None where Vela fails or leaves work to the CPU, since the cycles would then not compare."""
        try:
            theirs = self.compile(["vela"], model)
        except subprocess.CalledProcessError:
            return None
        report = self.report(theirs)
        if report["cpu_operators"]:
            return None
        ours = [str(self.npusim), "compile"]
        budget = ["--arena-cache-size", str(report["memory"]["arena_bytes"])] if "u55" in self.npu else []
        size = ("--optimise", "Size")
        small = self.compile(["vela"], model, *size), self.compile(ours, model, *size)
        return Entry(model.parent.name, (theirs, self.compile(ours, model, *budget)), small)


def cells(ratios: Iterable[float]) -> str:
    return " | ".join(f"{ratio:.2f}" for ratio in ratios)


def print_networks(race: Race, entries: list[Entry]) -> None:
    print("| Network | Vela's cycles | Ours | Ratio | File size, ratio | Least arena, ratio | Its cycles, ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    rows = []
    for entry in entries:
        theirs, ours, their_small, our_small = map(race.report, (*entry.fast, *entry.small))
        row = (
            theirs["cycles"] / ours["cycles"],
            entry.fast[0].stat().st_size / entry.fast[1].stat().st_size,
            their_small["memory"]["arena_bytes"] / our_small["memory"]["arena_bytes"],
            their_small["cycles"] / our_small["cycles"],
        )
        rows.append(row)
        print(f"| {entry.name} | {theirs['cycles']:,} | {ours['cycles']:,} | {cells(row)} |")
    print(f"| Geometric mean | | | {cells(map(geometric_mean, zip(*rows)))} |")
    print(f"| Worst | | | {cells(map(min, zip(*rows)))} |")


def print_sensitivity(race: Race, entries: list[Entry]) -> None:
    """The same streams, on an NPU on which one fitted parameter is a quarter off."""
    results = []
    kit = json.loads((PLATFORMS / f"{race.kit}.json").read_text())
    platform = race.work / "platform.json"
    for parameter in FITTED["measurements-u85.json" if "u85" in race.npu else "measurements.json"]:
        for scale in (0.75, 1.25):
            platform.write_text(json.dumps({**kit, "parameter_scales": {parameter: scale}}))
            pairs = [[race.report(stream, str(platform))["cycles"] for stream in entry.fast] for entry in entries]
            ratios = [theirs / ours for theirs, ours in pairs]
            results.append((geometric_mean(ratios), min(ratios), f"{parameter} x {scale}"))
    lowest, highest = min(results), max(results)
    print(f"\nVaried: mean from {lowest[0]:.3f} ({lowest[2]}) to {highest[0]:.3f} ({highest[2]})")
    print(f"Worst network under any variation: {min(worst for _, worst, _ in results):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of folders, each with a model.tflite or model.tosa")
    parser.add_argument("--only", default="*", help="the names of those folders, as a glob")
    parser.add_argument("--npusim", type=Path, default=Path("build/npusim"))
    parser.add_argument("--npu", default="ethos-u55-128")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        race = Race(args.npusim, args.npu, Path(work))
        models = sorted(args.models.glob(f"{args.only}/model.t*"))
        entries = [entry for model in models if (entry := race.enter(model))]
        print_networks(race, entries)
        print_sensitivity(race, entries)


if __name__ == "__main__":
    main()
