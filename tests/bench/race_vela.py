"""Prints the race in docs/results.md: Vela's streams and npusim's, timed on the same simulator."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from timing_accuracy import FITTED

# The Corstone-300's timing adapters, so that a platform file can vary a parameter and keep the rest.
KIT_FILE = Path(__file__).parents[2] / "models" / "platforms" / "corstone-300.json"
BUSY_COUNTERS = ("mac_active", "wd_active", "ao_active")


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

    def report(self, stream: Path, platform: str = "corstone-300") -> Any:
        command = [str(self.npusim), "run", str(stream), "--timing-only", "--platform", platform, "--json", "-"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    def compile(self, program: list[str], model: Path, *options: str) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.work))
        u65 = "u65" in self.npu
        target = ["--accelerator-config", self.npu, "--config", "Arm/vela.ini"]
        target += ["--system-config", "Ethos_U65_High_End" if u65 else "Ethos_U55_High_End_Embedded"]
        target += ["--memory-mode", "Dedicated_Sram_384KB" if u65 else "Shared_Sram"]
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

    def floor(self, report: Any) -> float:
        """The cycles of the busiest unit, or of reading the file once at the adapter's cap, overshoot included."""
        bytes_per_cycle = 3.75 if "u65" in self.npu else 1.12
        flash = (report["memory"]["constant_bytes"] + report["memory"]["command_bytes"]) / bytes_per_cycle
        return float(max(flash, *(report["counters"][name] for name in BUSY_COUNTERS)))


def print_networks(race: Race, entries: list[Entry]) -> None:
    print("| Network | Vela's cycles | Ours | Floor | Ratio | Vela's least arena | Ours | Ratio | Its cycles, ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    rows = []
    for entry in entries:
        theirs, ours, their_small, our_small = map(race.report, (*entry.fast, *entry.small))
        arenas = their_small["memory"]["arena_bytes"], our_small["memory"]["arena_bytes"]
        row = theirs["cycles"] / ours["cycles"], arenas[0] / arenas[1], their_small["cycles"] / our_small["cycles"]
        rows.append(row)
        print(
            f"| {entry.name} | {theirs['cycles']:,} | {ours['cycles']:,} | {race.floor(ours):,.0f} | {row[0]:.2f} "
            f"| {arenas[0]:,} | {arenas[1]:,} | {row[1]:.2f} | {row[2]:.2f} |"
        )
    cycles, arena, size_cycles = map(geometric_mean, zip(*rows))
    print(f"| Geometric mean | | | | {cycles:.2f} | | | {arena:.2f} | {size_cycles:.2f} |")


def print_sensitivity(race: Race, entries: list[Entry]) -> None:
    """The same streams, on an NPU on which one fitted parameter is a quarter off."""
    results = []
    kit = json.loads(KIT_FILE.read_text())
    platform = race.work / "platform.json"
    for parameter in FITTED["measurements.json"]:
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
    parser.add_argument("models", type=Path, help="a folder of folders, each with a model.tflite")
    parser.add_argument("--npusim", type=Path, default=Path("build/npusim"))
    parser.add_argument("--npu", default="ethos-u55-128")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        race = Race(args.npusim, args.npu, Path(work))
        entries = [entry for model in sorted(args.models.glob("*/model.tflite")) if (entry := race.enter(model))]
        print_networks(race, entries)
        print_sensitivity(race, entries)


if __name__ == "__main__":
    main()
