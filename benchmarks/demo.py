"""`evalcore demo` from an empty store, against its limits: python benchmarks/demo.py

The models must be downloaded already, or the download is timed too.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time

SECONDS, GIGABYTES, CORES = 300, 4.0, 2


def main() -> int:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "evalcore", "demo", "--json"]
        start = time.monotonic()
        done = subprocess.run(command, env=os.environ | {"EVALCORE_HOME": home}, stdout=subprocess.PIPE)
        seconds = time.monotonic() - start
    if done.returncode:
        print(f"MISS: evalcore demo exited with {done.returncode}")
        return 1
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    # macOS counts bytes, and Linux kibibytes.
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    views = {row["view"] for row in json.loads(done.stdout)["summary"] if row["n_paired"]}
    met = len(views) == 4 and seconds <= SECONDS and peak <= GIGABYTES
    print(
        f"{'OK' if met else 'MISS'}: {len(views)} of 4 views in {seconds:.0f} s (limit {SECONDS}), "
        f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, peak {peak:.2f} GB (limit {GIGABYTES:.0f})"
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
