"""`python -m netguard.audit.counts STATE SPOOL...` updates the roll-ups. A writer runs it after a rotation."""

import gc
import os
import sys
import time
from pathlib import Path

from netguard.audit import segments
from netguard.locks import FolderLock
from netguard.state import ROLLUPS

if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or NumPy, as it loads, starts a busy thread for each core
    gc.disable()  # counting makes no cycles
    if sys.platform != "win32":
        os.nice(10)
    from netguard.audit.counts.rollups import Spools

    state, *spools = map(Path, sys.argv[1:])
    ROLLUPS.inside(state).mkdir(mode=0o700, exist_ok=True)
    time.sleep(0.1)  # the index of a file that has only just changed would not be believed
    with FolderLock(ROLLUPS.inside(state), patience=60):  # after quick rotations, one at a time
        Spools(segments.find(spools), state).prepare()
