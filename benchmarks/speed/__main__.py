"""Measure judge's speed against its targets, bare litellm and three peers.

    python -m benchmarks.speed [--only MEASURE ...]

Prints the table of docs/scale.md, and exits with 1 if a target is missed. The first run installs
the peers in an environment of their own.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import calls, offline
from benchmarks.speed.processes import ROOT, peers_python
from benchmarks.speed.table import HEADER
from tests.support.engine import truthful
from tests.support.ordeals import Project
from tests.support.provider import Provider

MEASURES = ("cpu", "throughput", "limit", "cold", "rules", "start", "local")


def main() -> bool:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES)
    parser.add_argument("--rounds", type=int, default=3, help="of CPU, throughput and rules")
    parser.add_argument("--peers", type=Path, default=ROOT / ".venv" / "peers", metavar="DIR")
    parser.add_argument("--no-peers", action="store_true")
    flags = parser.parse_args()
    peers = peers_python(flags.peers) if "cpu" in flags.only and not flags.no_peers else None

    met = True
    with tempfile.TemporaryDirectory() as home, Provider(truthful) as provider:
        project = Project(home, provider)
        measures = {  # generators: nothing runs until it is read
            "cpu": calls.cpu(project, peers, flags.rounds),
            "throughput": calls.throughput(flags.rounds),
            "limit": calls.hidden_limit(project),
            "cold": calls.cold_start(project),
            "rules": offline.by_rule(project.home, flags.rounds),
            "start": offline.start(project.home),
            "local": offline.local_model(),
        }
        print(HEADER)
        for name in flags.only:
            for line in measures[name]:
                print(line, flush=True)
                met &= line.met
    return met


sys.exit(not main())
