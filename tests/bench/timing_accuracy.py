"""Prints the tables of docs/timing.md: simulated cycles beside published ones and Vela's estimates."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

Point = dict[str, Any]
Vector = NDArray[np.float64]

BEATS = ("axi0_rd_beats", "axi0_wr_beats", "axi1_rd_beats")
CHIP_PLATFORMS = {"silicon-alif": "alif-ensemble-he", "silicon-ra8p1": "renesas-ra8p1", "silicon-imx93": "nxp-imx93"}
# The parameters whose values come from these measurements.
FITTED = (
    *("start_cycles", "command_buffer", "kernel_setup", "bus_latency", "read_pipeline", "write_pipeline"),
    *("copy_setup", "copy_bursts", "ifm_bursts", "ofm_bursts", "weight_buffer", "scale_buffer", "input_fill_rate"),
    *("input_job_cycles", "decoder_input_rate", "mac_job_cycles", "mac_pipeline", "output_block_cycles"),
)


@dataclass
class Simulator:
    npusim: Path
    streams: Path

    def report(self, point: Point, platform: str) -> Any:
        stream = self.streams / point["stream_file"]
        command = [str(self.npusim), "run", str(stream), "--timing-only", "--platform", platform, "--json", "-"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    def fvp_report(self, point: Point, scales: dict[str, float]) -> Any:
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump({**(point["memory_system"]["timing_adapter"] or {}), "parameter_scales": scales}, file)
            file.flush()
            return self.report(point, file.name)

    def errors(self, points: list[Point], log_scales: Vector) -> Vector:
        scales = dict(zip(FITTED, np.exp(log_scales).tolist()))
        return np.array([cycle_error(point, self.fvp_report(point, scales)["cycles"]) for point in points])


def cycle_error(point: Point, cycles: float) -> float:
    return float(100 * (cycles / point["counters"]["npu_active"] - 1))


def spread(errors: list[float]) -> str:
    sizes = [abs(error) for error in errors]
    return f"{median(sizes):.1f}% / {max(sizes):.1f}%" if sizes else "-"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print()


def print_fvp(simulator: Simulator, points: list[Point]) -> None:
    reports = {point["id"]: simulator.fvp_report(point, {}) for point in points}

    def row(name: str, chosen: list[Point]) -> list[str]:
        ours = [cycle_error(point, reports[point["id"]]["cycles"]) for point in chosen]
        fair = [point for point in chosen if point["vela_estimate_is_for_this_memory"]]
        velas = [cycle_error(point, point["vela_estimate_cycles"]) for point in fair]
        return [name, str(len(chosen)), spread(ours), str(len(fair)), spread(velas)]

    rows = [row(npu, [p for p in points if p["npu"] == npu]) for npu in dict.fromkeys(p["npu"] for p in points)]
    rows.append(row("Without adapters", [p for p in points if not p["memory_system"]["timing_adapter"]]))
    rows.append(row("Where Vela has an estimate", [p for p in points if p["vela_estimate_is_for_this_memory"]]))
    print_table(["", "Points", "npusim", "Vela's points", "Vela"], [*rows, row("All", points)])
    exact = [
        reports[p["id"]]["counters"][key] == p["counters"][key] for p in points for key in BEATS if key in p["counters"]
    ]
    print(f"Beat counts that match exactly: {sum(exact)} of {len(exact)}\n")


def chip_cycles(point: Point) -> float:
    counters = point["counters"]
    if "npu_active" in counters:
        return float(counters["npu_active"])
    seconds = counters["latency_ms"] / 1000 if "latency_ms" in counters else 1 / counters["inferences_per_second"]
    return float(seconds * point["npu_clock_mhz"] * 1e6)


def print_chips(simulator: Simulator, points: list[Point]) -> None:
    rows = []
    for point in points:
        ours, chip = simulator.report(point, CHIP_PLATFORMS[point["group"]])["cycles"], chip_cycles(point)
        rows.append([point["id"], f"{chip:,.0f}", f"{ours:,}", f"{100 * (ours / chip - 1):+.1f}%"])
    print_table(["Point", "Chip", "npusim", "Difference"], rows)


def refit(simulator: Simulator, points: list[Point], start: Vector) -> Vector:
    """Gauss-Newton on the logarithms of the scales, with damping, and a loss that forgives outliers."""
    step, scales, errors = 0.15, start, simulator.errors(points, start)
    for _ in range(5):
        slopes = np.array([simulator.errors(points, scales + step * axis) - errors for axis in np.eye(len(FITTED))])
        weighted = slopes / np.hypot(1, errors)
        tries = [(scales, errors)]
        for damping in (0.5, 4):
            change = np.linalg.solve(weighted @ slopes.T + damping * np.eye(len(FITTED)), weighted @ errors)
            tried = scales - step * np.clip(change, -3, 3)
            tries.append((tried, simulator.errors(points, tried)))
        scales, errors = min(tries, key=lambda pair: float(np.hypot(1, pair[1]).sum()))
        step = -step
    return scales


def print_left_out(simulator: Simulator, points: list[Point]) -> None:
    random = np.random.default_rng(1)
    rows, everything = [], []
    networks = [point["stream_file"].split("_")[0] for point in points]
    for network in dict.fromkeys(networks):
        left_out = [point for point, name in zip(points, networks) if name == network]
        # Start away from the shipped values, which have seen every network.
        start = np.log(random.choice([0.75, 1.25], len(FITTED)))
        scales = refit(simulator, [point for point in points if point not in left_out], start)
        errors = simulator.errors(left_out, scales).tolist()
        rows.append([network, str(len(errors)), spread(errors)])
        everything += errors
    print_table(["Left out", "Points", "Error"], [*rows, ["All", str(len(everything)), spread(everything)]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", type=Path, help="the folder with measurements.json and the streams that it names")
    parser.add_argument("--npusim", type=Path, default=Path("build/npusim"))
    parser.add_argument("--leave-one-out", action="store_true", help="refit without each network in turn (minutes)")
    arguments = parser.parse_args()
    simulator = Simulator(arguments.npusim, arguments.streams)
    points = [p for p in json.loads((arguments.streams / "measurements.json").read_text()) if p["stream_file"]]
    fvp_points = [p for p in points if p["platform_kind"] == "fvp" and "npu_active" in p["counters"]]
    print_fvp(simulator, fvp_points)
    print_chips(simulator, [point for point in points if point["group"] in CHIP_PLATFORMS])
    if arguments.leave_one_out:
        print_left_out(simulator, fvp_points)


if __name__ == "__main__":
    main()
