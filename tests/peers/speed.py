"""Times a whole `roadrisk run` beside PyTorch Geometric, on the same graph and feature count.

    python tests/peers/speed.py westminster --twins
    python tests/peers/speed.py barcelona --epochs 50 --device cuda

The dataset must be in the workspace that ROADRISK_HOME names. Prints one JSON line.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

ROAD_GNN_FEATURES = 57
GPU_WAYS = ["loop", "batched", "compiled", "compiled-batched"]


def roadrisk(*words):
    command = [os.environ.get("ROADRISK", "roadrisk"), *map(str, words), "--format", "json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def worker_peak_mb(run):
    """Linux only. Workers are detached, so their usage is not reported to this process."""
    peaks = [0]
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"\0worker\0{run}\0" in (process / "cmdline").read_text():
                peaks.append(int((process / "status").read_text().split("VmHWM:")[1].split()[0]) // 1024)
        except (OSError, IndexError):
            continue
    return max(peaks)


def time_ours(args):
    arm = f"{args.model}:epochs={args.epochs}" + "".join(f",{option}" for option in args.option)
    options = ["--dataset", args.dataset, "--arm", arm, "--seeds", args.seeds, "--windows", args.windows]
    options += ["--device", args.device, "--preset", args.preset] + ["--twins"] * args.twins
    started, peak = time.perf_counter(), 0
    run = roadrisk("run", *options)
    waiting = subprocess.Popen(
        [os.environ.get("ROADRISK", "roadrisk"), "wait", run["name"]], stdout=sys.stderr
    )
    while waiting.poll() is None:
        peak = max(peak, worker_peak_mb(run["name"]))
        time.sleep(0.1)
    seconds = time.perf_counter() - started
    if waiting.returncode:
        sys.exit("the run did not finish")
    # GraphSAGE's features are the same in every instance, so on both sides one pass serves them all.
    passes = run["cells"] * args.epochs if args.model == "sage" else run["passes"]
    return {
        "seconds": round(seconds, 1),
        "pass_ms": round(1e3 * seconds / passes, 2),
        "worker_mb": peak,
    }


def time_peer(args):
    dataset = roadrisk("datasets", args.dataset)
    links = pd.read_parquet(Path(os.environ["ROADRISK_HOME"], "data", dataset["hash"], "links.parquet"))
    features = 13 + 3 * dataset["recorded"]["severity"] + 2 * dataset["recorded"]["road_users"]
    if args.model == "road-gnn":
        features = ROAD_GNN_FEATURES
    with tempfile.NamedTemporaryFile(suffix=".csv") as ends:
        links[["from", "to"]].to_csv(ends.name, index=False)
        command = [
            sys.executable,
            Path(__file__).with_name("pyg_peer.py"),
            args.model,
            "--links-csv",
            ends.name,
        ]
        command += ["--features", str(features), "--device", args.device] + ["--twins"] * args.twins
        command += [f"--option={option}" for option in args.option]
        command += ["--ways", *(args.ways or (GPU_WAYS if args.device == "cuda" else ["loop"]))]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--model", default="gat-gru")
    parser.add_argument("--option", action="append", default=[], help="as in an arm: layers=2")
    parser.add_argument("--preset", default="paper")
    parser.add_argument("--twins", action="store_true")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--windows", type=int, default=1)
    parser.add_argument("--ways", nargs="+", help="the peer's; see pyg_peer.py")
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()

    report = {"dataset": args.dataset, "twins": args.twins, "arm": [args.model, *args.option]}
    report |= time_ours(args)
    if not args.no_peer:
        peer = time_peer(args)
        ratio = round(peer["best_ms"] / report["pass_ms"], 1)
        report |= {"segments": peer["segments"], "peer_ms": peer["best_ms"], "times_faster": ratio}
    print(json.dumps(report))


if __name__ == "__main__":
    main()
