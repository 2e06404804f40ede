#!/usr/bin/env python3
"""Holds `agg trend` to the two changes that a generator of clusters plants: it has to find both, and nothing else.

Usage: .ci/trends.py AGG GENERATOR
"""
import json
import subprocess
import sys
import tempfile

FLEETS = [("h100", 64, 6, 1), ("a100", 8, 6, 2), ("a100", 16, 12, 3), ("h100", 4, 5, 4), ("h100", 2, 6, 5)]


def main() -> None:
    agg, generator = sys.argv[1:]
    for card, nodes, weeks, seed in FLEETS:
        with tempfile.TemporaryDirectory() as logs:
            options = f"--card {card} --nodes {nodes} --weeks {weeks} --seed {seed}"
            subprocess.run([sys.executable, generator, *options.split(), "--out", logs], check=True)
            changes = json.loads(subprocess.check_output([agg, "trend", logs, "--json"]))
        found = [(own["kind"], own["date"], own["part"], own["gpus"], [new["field"] for new in own["changed"]]) for own in changes]
        planted = [("drift", "2026-11-02", "host_link", 1, []), ("step", "2026-11-30", "memory", 8 * nodes, ["driver"])]
        if found != planted or (changes[0]["node"], changes[0]["gpu_index"]) != ("gpu001", 2):
            sys.exit(f"{options}: {changes}")
    print(f"trends: both changes and no other in {len(FLEETS)} fleets")


if __name__ == "__main__":
    main()
