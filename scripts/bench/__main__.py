"""Times each feature through the command line and the workbench, and prints Markdown tables.

    python3 scripts/bench [--roads FILE --crashes FILE] [--program target/release/roadrisk]

It uses the sample, the area that you name, and a simulated one ten times the size of Barcelona.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from terminal import Workbench

ROOT = Path(__file__).resolve().parents[2]
LARGE_LINKS, LARGE_YEARS = 148_000, 13
MANY_RUNS, MANY_ARMS, LONG_EPOCHS, LONG_SEEDS = 1000, 1000, 100_000, 10
EPOCHS_BETWEEN_CHECKS = 10
VIEWS = ("seeds", "curve", "windows", "summary")
COMMANDS = {
    "`run --preset lookback`": "run --preset lookback --name sweep --wait",
    "`run`: `count` and `eb`, thorough": "run --preset thorough --arm count --arm eb --name base --wait",
    "`run`: `graph-bayes`, thorough": "run --preset thorough --arm graph-bayes --wait",
    "`run`: `gat-gru`, 2 epochs, 2 seeds": "run --arm gat-gru:epochs=2 --seeds 2 --windows 1 --wait",
    "`run`: `sage`, 20 epochs, 2 seeds": "run --preset warsaw --arm sage:epochs=20 --seeds 2 --wait",
    "`scores`": "scores sweep --format csv",
    "`compare`": "compare sweep base --against count:lookback=1y",
    "`analyse --view curve`": "analyse sweep --view curve",
    "`export`, one window": "export area --windows 1 --out exported",
    "`rank --out` GeoPackage": "rank area --out ranked.gpkg",
    "`rank --unit junctions`": "rank area --unit junctions",
    "`rank --unit corridors`": "rank area --unit corridors",
    "`report`": "report base --out report.html",
}


class Workspace:
    def __init__(self, program: str, folder: Path) -> None:
        folder.mkdir()
        self.program, self.folder = program, folder
        self.environment = dict(os.environ, ROADRISK_HOME=str(folder))

    def seconds(self, *words: str | Path | int) -> float:
        started = time.perf_counter()
        command = [self.program, *map(str, words)]
        done = subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise SystemExit(done.stderr)
        return time.perf_counter() - started

    def open(self) -> Workbench:
        return Workbench(self.program, self.environment)


def time_area(space: Workspace, roads: Path, crashes: Path) -> dict[str, str]:
    seconds = {"`import`": space.seconds("import", "area", "--roads", roads, "--crashes", crashes)}
    seconds |= {label: space.seconds(*command.split()) for label, command in COMMANDS.items()}
    space.seconds("run", "--preset", "lookback", "--wait")
    screen = space.open()
    milliseconds = {
        "workbench: first frame": screen.until(b"Datasets"),
        "launch plan": screen.press("2", b"command"),
        "results": screen.press("4", b"lookback=9y"),
        "results, slowest key": screen.slowest("hhhhjjam"),
        "map": screen.press("5", b"beforehand"),
        "map, slowest key": screen.slowest("c++ljk]]-"),
    }
    screen.close()
    return {label: f"{value:.2f} s" for label, value in seconds.items()} | {
        label: f"{value:.0f} ms" for label, value in milliseconds.items()
    }


def crowd(space: Workspace) -> None:
    """Copies of a finished run, and a newer one whose log holds a million simulated losses."""
    runs = space.folder / "runs"
    space.seconds("run", "--arm", "count", "--arm", "eb", "--name", "copied", "--wait")
    for number in range(MANY_RUNS):
        shutil.copytree(runs / "copied", runs / f"copy-{number}")
    arm = f"gat-gru:epochs={LONG_EPOCHS}"
    space.seconds("run", "--arm", arm, "--seeds", LONG_SEEDS, "--windows", 1, "--name", "long")
    space.seconds("cancel", "long")
    time.sleep(2)
    with (runs / "long/attempts/0099.jsonl").open("w") as log:
        for cell in range(LONG_SEEDS):
            print(json.dumps({"begin": cell}), file=log)
            for epoch in range(LONG_EPOCHS):
                loss = round((1 + cell) / (9 + epoch), 9)
                print(f'{{"loss":[{cell},{loss}]}}', file=log)
                if epoch % EPOCHS_BETWEEN_CHECKS == 0:
                    print(
                        f'{{"validation":[{cell},{{"loss":{loss},"hit_rate":{1 / (1 + loss):.4f}}}]}}',
                        file=log,
                    )


def time_crowd(space: Workspace) -> dict[str, str]:
    crowd(space)
    screen = space.open()
    figures = {"first frame": f"{screen.until(b'Datasets'):.0f} ms"}
    screen.read_for(2)
    screen.press("3")
    figures["slowest key on the loss chart"] = f"{screen.slowest('bshh++-b'):.0f} ms"
    before, idle_bytes = screen.cpu_seconds(), screen.read_for(10)
    figures["idle"] = f"{10 * (screen.cpu_seconds() - before):.1f}% of a core, {idle_bytes} bytes in 10 s"
    figures["slowest key in the list of runs"] = f"{screen.slowest('jjjjGk'):.0f} ms"
    figures["peak memory"] = f"{screen.peak_mb():.0f} MB"
    screen.close()

    space.seconds("run", "--arm", "gat-gru", "--name", "live")
    screen = space.open()
    screen.read_for(2)
    figures["with a live chart"] = f"{screen.read_for(8) / 8e3:.1f} KB/s"
    screen.close()
    space.seconds("cancel", "live")
    return figures


def time_arms(space: Workspace) -> dict[str, str]:
    lookbacks = ",".join(f"{30 + day}d" for day in range(MANY_ARMS))
    space.seconds("run", "--arm", f"count:lookback={lookbacks}", "--name", "arms", "--wait")
    screen = space.open()
    figures = {"first frame": f"{screen.until(b'Datasets'):.0f} ms"}
    screen.read_for(2)
    screen.press("3")
    figures["slowest key on Runs"] = f"{screen.slowest(']]]v[v'):.0f} ms"
    figures["results"] = f"{screen.press('4', b'verdict'):.0f} ms"
    figures["slowest key on Results"] = f"{screen.slowest('jjGkg'):.0f} ms"
    screen.read_for(2)
    figures["idle"] = f"{screen.read_for(5)} bytes in 5 s"
    screen.close()
    for view in VIEWS:
        figures[f"`analyse --view {view}`"] = f"{space.seconds('analyse', 'arms', '--view', view):.2f} s"
    return figures


def print_table(title: str, columns: dict[str, dict[str, str]]) -> None:
    print(f"| {title} | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
    for label in next(iter(columns.values())):
        print(f"| {label} | {' | '.join(column[label] for column in columns.values())} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--program", type=Path, default=ROOT / "target/release/roadrisk")
    parser.add_argument("--roads", type=Path)
    parser.add_argument("--crashes", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sample, yours, large = (Workspace(str(args.program.resolve()), Path(scratch, name)) for name in "abc")
        columns = {
            "sample": time_area(sample, ROOT / "sample-data/roads.geojson", ROOT / "sample-data/crashes.csv")
        }
        if args.roads:
            columns["your area"] = time_area(yours, args.roads.resolve(), args.crashes.resolve())
        large.seconds("simulate", ".", "--links", LARGE_LINKS, "--years", LARGE_YEARS, "--seed", 7)
        columns[f"{LARGE_LINKS:,} links"] = time_area(large, Path("roads.geojson"), Path("crashes.csv"))
        print_table("", columns)
        print_table(f"{MANY_ARMS:,} arms in one run", {"": time_arms(sample)})
        print_table(f"{MANY_RUNS:,} runs and {LONG_SEEDS * LONG_EPOCHS:,} losses", {"": time_crowd(sample)})


if __name__ == "__main__":
    main()
