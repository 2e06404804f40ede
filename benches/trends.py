#!/usr/bin/env python3
"""How often `agg trend` finds a step in one machine's runs, and how often it names one that is not there.

Usage: benches/trends.py [AGG]
Prints the table of docs/performance.md. The noise is normal and seeded; the step lies in the middle of the runs.
"""
import json
import random
import subprocess
import sys
from datetime import date, timedelta

TRIALS = 100
NOISE = 0.01


def changes(agg: str, rng: random.Random, dates: int, step: float) -> int:
    table = "device,benchmark,metric,value,unit,date\n"
    for week in range(dates):
        value = 1000 * rng.gauss(1, NOISE) * (1 - step if week >= dates // 2 else 1)
        table += f"GTX 980,demo,score,{value:.2f},points,{date(2026, 1, 5) + timedelta(weeks=week)}\n"
    ran = subprocess.run([agg, "trend", "-", "--json"], input=table, text=True, capture_output=True, check=True)
    return len(json.loads(ran.stdout))


def main() -> None:
    agg, rng = (sys.argv[1:] or ["target/release/agg"])[0], random.Random(1)
    print("| dates | false alarms | 5% found | 10% found | 20% found |\n|---:|---:|---:|---:|---:|")
    for dates in (4, 6, 12, 30):
        counts = [sum(changes(agg, rng, dates, step) > 0 for _ in range(TRIALS)) for step in (0, 0.05, 0.1, 0.2)]
        print(f"| {dates} | {' | '.join(map(str, counts))} |", flush=True)


if __name__ == "__main__":
    main()
