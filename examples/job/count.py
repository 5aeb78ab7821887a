#!/usr/bin/env python3
"""Counts to STEPS, and loses no step when it is preempted.

    preemptd run --cluster demo --app count --container count-1 --task count \\
        -- examples/job/count.py STEPS FOLDER [SECONDS_PER_STEP]

FOLDER stands for storage that the next attempt can reach from any node.
"""

import os
import signal
import sys
import time
from pathlib import Path
from types import FrameType

asked_to_save = False


def on_warning(_signal: int, _frame: FrameType | None) -> None:
    # Only take note: in the middle of a step the state is not fit to save.
    global asked_to_save
    asked_to_save = True


def save(folder: Path, done: int) -> None:
    # A new file each time, so that a save cut short cannot spoil the last one.
    checkpoint = folder / f"step-{done}"
    with open(checkpoint, "w") as file:
        file.write(str(done))
        file.flush()
        os.fsync(file.fileno())
    # The id goes out only once the data is safe.
    Path(os.environ["PREEMPTD_CHECKPOINT_FILE"]).write_text(f"{checkpoint}\n")


def main(steps: int, folder: Path, seconds_per_step: float = 0.1) -> None:
    signal.signal(signal.SIGUSR1, on_warning)
    signal.signal(signal.SIGTERM, on_warning)
    folder.mkdir(parents=True, exist_ok=True)

    resume = os.environ.get("PREEMPTD_CHECKPOINT_ID")
    done = int(Path(resume).read_text()) if resume else 0
    while done < steps:
        if asked_to_save:
            save(folder, done)
            sys.exit(75)  # Not finished: run me again.
        time.sleep(seconds_per_step)
        done += 1
        print(done, flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(int(sys.argv[1]), Path(sys.argv[2]).resolve(), *map(float, sys.argv[3:]))
