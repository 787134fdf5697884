"""Times `roadrisk import` beside geopandas and pyogrio doing the same work.

    python tests/peers/import_speed.py roads.gpkg crashes.csv --copies 10

Both read the files, project to metres, merge opposite directions, snap each crash within 50 m, and
store the result as Parquet. The crashes need the columns date, longitude and latitude. `--copies`
lays that many copies of the area side by side. Python's start-up is not counted. Prints one JSON line.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import geopandas as gpd
import pandas as pd


def points(crashes):
    return gpd.GeoSeries(gpd.points_from_xy(crashes.longitude, crashes.latitude), crashes.index, crs=4326)


def tiled(roads, crashes, copies, folder):
    roads, crashes = gpd.read_file(roads), pd.read_csv(crashes)
    width = 1.2 * (roads.total_bounds[2] - roads.total_bounds[0])
    places, all_roads, all_crashes = points(crashes).to_crs(roads.crs), [], []
    for copy in range(copies):
        ids = {name: roads[name] + f"-{copy}" for name in ["id", "start_node", "end_node"] if name in roads}
        all_roads.append(roads.assign(geometry=roads.translate(copy * width), **ids))
        moved = places.translate(copy * width).to_crs(4326)
        renamed = crashes.id.astype(str) + f"-{copy}"
        all_crashes.append(crashes.assign(id=renamed, longitude=moved.x.round(6), latitude=moved.y.round(6)))
    pd.concat(all_roads).to_file(folder / "roads.gpkg")
    pd.concat(all_crashes).to_csv(folder / "crashes.csv", index=False)
    return folder / "roads.gpkg", folder / "crashes.csv"


def with_geopandas(roads, crashes, folder):
    roads = gpd.read_file(roads, engine="pyogrio", use_arrow=True)
    roads = roads.to_crs(roads.estimate_utm_crs())
    roads = roads[~roads.normalize().to_wkb().duplicated()].reset_index(drop=True)
    crashes = pd.read_csv(crashes, parse_dates=["date"]).drop_duplicates()
    crashes = gpd.GeoDataFrame(crashes, geometry=points(crashes)).to_crs(roads.crs)
    snapped = gpd.sjoin_nearest(crashes, roads[["geometry"]], max_distance=50, distance_col="metres")
    snapped = snapped[~snapped.index.duplicated()]
    roads.to_parquet(folder / "links.parquet")
    snapped.to_parquet(folder / "crashes.parquet")
    crashes.drop(snapped.index).drop(columns="geometry").to_csv(folder / "rejects.csv")
    return len(snapped)


def with_roadrisk(roads, crashes, folder):
    command = [
        os.environ.get("ROADRISK", "roadrisk"),
        "import",
        "area",
        "--roads",
        roads,
        "--crashes",
        crashes,
    ]
    environment = os.environ | {"ROADRISK_HOME": tempfile.mkdtemp(dir=folder)}
    done = subprocess.run([*command, "--format", "json"], env=environment, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)["crashes"]


def best_of(repeats, work, *arguments):
    times = []
    for _ in range(repeats):
        started, crashes = time.perf_counter(), work(*arguments)
        times.append(time.perf_counter() - started)
    return {"seconds": round(min(times), 2), "crashes": crashes}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("roads")
    parser.add_argument("crashes")
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        files, folder = (args.roads, args.crashes), Path(name)
        files = tiled(*files, args.copies, folder) if args.copies > 1 else files
        ours, peer = (best_of(args.repeats, work, *files, folder) for work in [with_roadrisk, with_geopandas])
    print(
        json.dumps(
            {"roadrisk": ours, "geopandas": peer, "times_faster": round(peer["seconds"] / ours["seconds"], 1)}
        )
    )


if __name__ == "__main__":
    main()
