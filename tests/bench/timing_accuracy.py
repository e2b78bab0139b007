"""Prints the timing in docs/results.md: simulated cycles beside published ones and Vela's estimates."""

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

CHIP_PLATFORMS = {"silicon-alif": "alif-ensemble-he", "silicon-ra8p1": "renesas-ra8p1", "silicon-imx93": "nxp-imx93"}
# The parameters whose values come from these measurements. The U85 takes its other fixed costs from the U65.
FITTED_ON_ALL = ("bus_latency", "write_pipeline", "ofm_bursts", "input_fill_rate")
FITTED = {
    "measurements.json": (
        *FITTED_ON_ALL,
        *("start_cycles", "command_buffer", "kernel_setup", "read_pipeline", "copy_setup", "ofm_burst_cycles"),
        *("input_job_cycles", "decoder_input_rate", "mac_job_cycles", "mac_pipeline", "output_block_cycles"),
        *("copy_bursts", "ifm_bursts", "weight_buffer", "scale_buffer"),
    ),
    "measurements-u85.json": (*FITTED_ON_ALL, "decoder_buffer"),
}
# Where the records' memory modes put regions and commands, if not where a platform file's defaults do.
U85_PORTS: dict[str, dict[str, Any]] = {
    "Shared_Sram": {"region_ports": [1, 0, 0]},
    "Sram_Only": {"region_ports": [0, 0, 0], "command_port": 0},
}


@dataclass
class Simulator:
    npusim: Path
    streams: Path
    fitted: tuple[str, ...]

    def report(self, point: Point, platform: str) -> Any:
        stream = self.streams / point["stream_file"]
        command = [str(self.npusim), "run", str(stream), "--timing-only", "--platform", platform, "--json", "-"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    def fvp_report(self, point: Point, scales: dict[str, float]) -> Any:
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump({**fvp_platform(point), "parameter_scales": scales}, file)
            file.flush()
            return self.report(point, file.name)

    def errors(self, points: list[Point], log_scales: Vector) -> Vector:
        scales = dict(zip(self.fitted, np.exp(log_scales).tolist()))
        return np.array([cycle_error(point, self.fvp_report(point, scales)["cycles"]) for point in points])


def fvp_platform(point: Point) -> dict[str, Any]:
    memory = point["memory_system"]
    ports = U85_PORTS.get(memory["description"].split(";")[0], {}) if "u85" in point["npu"] else {}
    return {**(memory["timing_adapter"] or {}), **ports}


def cycle_error(point: Point, cycles: float) -> float:
    counters = point["counters"]
    return float(100 * (cycles / counters.get("npu_active", counters.get("npu_total")) - 1))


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
        fair = [point for point in chosen if point.get("vela_estimate_is_for_this_memory")]
        velas = [cycle_error(point, point["vela_estimate_cycles"]) for point in fair]
        return [name, str(len(chosen)), spread(ours), str(len(fair)), spread(velas)]

    rows = [row(npu, [p for p in points if p["npu"] == npu]) for npu in dict.fromkeys(p["npu"] for p in points)]
    rows.append(row("Without adapters", [p for p in points if not p["memory_system"]["timing_adapter"]]))
    rows.append(row("Where Vela has an estimate", [p for p in points if p.get("vela_estimate_is_for_this_memory")]))
    rows = [cells for cells in [*rows, row("All", points)] if cells[1] != "0"]
    print_table(["", "Points", "npusim", "Vela's points", "Vela"], rows)
    beats = [(p["id"], key, count) for p in points for key, count in p["counters"].items() if key.endswith("_beats")]
    exact = [reports[name]["counters"][key] == count for name, key, count in beats]
    print(f"Beat counts that match exactly: {sum(exact)} of {len(exact)}\n")


def print_totals(simulator: Simulator, points: list[Point]) -> None:
    rows = []
    for group in dict.fromkeys(point["group"] for point in points):
        errors = [cycle_error(p, simulator.fvp_report(p, {})["cycles"]) for p in points if p["group"] == group]
        rows.append([group, str(len(errors)), spread(errors)])
    print_table(["Against total cycles", "Points", "npusim"], rows)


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
        slopes = np.array([simulator.errors(points, scales + step * axis) - errors for axis in np.eye(len(start))])
        weighted = slopes / np.hypot(1, errors)
        tries = [(scales, errors)]
        for damping in (0.5, 4):
            change = np.linalg.solve(weighted @ slopes.T + damping * np.eye(len(start)), weighted @ errors)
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
        start = np.log(random.choice([0.75, 1.25], len(simulator.fitted)))
        scales = refit(simulator, [point for point in points if point not in left_out], start)
        errors = simulator.errors(left_out, scales).tolist()
        rows.append([network, str(len(errors)), spread(errors)])
        everything += errors
    print_table(["Left out", "Points", "Error"], [*rows, ["All", str(len(everything)), spread(everything)]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", type=Path, help="the folder with the measurements and the streams that they name")
    parser.add_argument("--npusim", type=Path, default=Path("build/npusim"))
    parser.add_argument("--leave-one-out", action="store_true", help="refit without each network in turn (minutes)")
    arguments = parser.parse_args()
    for name, fitted in FITTED.items():
        simulator = Simulator(arguments.npusim, arguments.streams, fitted)
        points = [p for p in json.loads((arguments.streams / name).read_text()) if p["stream_file"]]
        on_fvp = [p for p in points if p["platform_kind"] == "fvp"]
        active = [p for p in on_fvp if "npu_active" in p["counters"]]
        print_fvp(simulator, active)
        if totals := [p for p in on_fvp if p not in active and "npu_total" in p["counters"]]:
            print_totals(simulator, totals)
        if chips := [point for point in points if point["group"] in CHIP_PLATFORMS]:
            print_chips(simulator, chips)
        if arguments.leave_one_out:
            print_left_out(simulator, active)


if __name__ == "__main__":
    main()
