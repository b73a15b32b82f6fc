"""Puts tiny runs through seeded chains of mishaps.

Each run must end in the uninterrupted run's results, or in a clear message with its last
checkpoint whole. None may crash, hang, or touch a file that it did not write.
"""

import argparse
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from program import Program
from trial import EVENTS, Trial


def passes(trial: Trial, number: int, tally: Counter[str]) -> bool:
    """The first events take turns, so that a short campaign has every kind."""
    later = trial.random.choices(EVENTS, k=trial.random.randint(0, 2))
    try:
        trial.begin()
        for event in (EVENTS[number % len(EVENTS)], *later):
            tally["events: " + event.__name__.replace("_", " ")] += 1
            trial.log.append(event.__name__)
            event(trial)
        trial.finish()
    except (AssertionError, OSError, LookupError, TypeError, ValueError):
        print(f"Trial {number}, in {trial.place}:", *trial.log, traceback.format_exc(-1), sep="\n")
        return False
    tally.update(trial.tally)
    shutil.rmtree(trial.place)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/campaign", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first trial")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    root = Path(tempfile.mkdtemp(prefix="orchestrate-campaign-")).resolve()
    program = Program(options.build.resolve(), root / "cache")
    tally: Counter[str] = Counter()
    failed = [
        number
        for number in range(options.first, options.first + options.trials)
        if not passes(Trial(program, root, f"trial-{options.seed}-{number}"), number, tally)
    ]
    print(*(f"{count:6}  {event}" for event, count in sorted(tally.items())), sep="\n")
    print(f"{options.trials - len(failed)} of {options.trials} trials passed.")
    if failed:
        print(f"Repeat one with --seed {options.seed} --first {failed[0]} --trials 1.")
        return 1
    shutil.rmtree(root)
    return 0


if __name__ == "__main__":
    sys.exit(main())
