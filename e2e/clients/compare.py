"""Runs real clients directly and through the gateway, and tells where the gateway is worse."""

import argparse
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import trial
from clients import CLIENTS
from scenarios import GOOD
from table import LEGEND, table

# With a network of its own, a client reaches only the scripted provider. With process ids of its
# own, nothing that it starts outlives it.
ISOLATED = [
    *["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"],
    *["sh", "-c", 'ip link set lo up && exec "$@"', "-"],
]
WORKERS = 2


def chosen_clients():
    parser = argparse.ArgumentParser(prog="e2e/clients/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CLIENT", help=", ".join(CLIENTS))
    names = parser.parse_args().names
    for name in names:
        if name not in CLIENTS:
            parser.error(f"{name} is none of {', '.join(CLIENTS)}")
        if not CLIENTS[name]:
            parser.error(f"{name} needs its folder in GPTEL")
    if not names and not CLIENTS["gptel"]:
        print("gptel is skipped: GPTEL does not name its folder", file=sys.stderr)
    return names or [name for name, client in CLIENTS.items() if client]


def isolated_trial(job):
    name, form = job
    command = [*ISOLATED, sys.executable, trial.__file__, name, *form]
    return pickle.loads(subprocess.check_output(command))


def main():
    jobs = [(name, form) for name in chosen_clients() for form in CLIENTS[name].forms]
    with ThreadPoolExecutor(WORKERS) as pool:
        results = dict(zip(jobs, pool.map(isolated_trial, jobs), strict=True))
    print(table(results), LEGEND, sep="\n\n", flush=True)

    worse = sum(cell.is_worse for cells in results.values() for cell in cells.values())
    total = sum(map(len, results.values()))
    print(f"\n{worse} of {total} are worse. Each run is in {trial.RECORDS}.", file=sys.stderr)
    # A client that cannot run at all is no worse through the gateway, and proves nothing.
    broken = [job for job, cells in results.items() if str(cells[GOOD].direct) != "runs"]
    for name, form in broken:
        print(f"{name} ({', '.join(form)}) misses even the good call directly", file=sys.stderr)
    return 1 if worse else 2 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
