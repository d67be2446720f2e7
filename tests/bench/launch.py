"""Runs a command, and writes what it cost to a file.

Linux counts a parent's memory into its child's peak. So the parent is this small process, and not the benchmark.
"""

import os
import sys
import time

report, *command = sys.argv[1:]
began = time.monotonic()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
seconds = time.monotonic() - began
with open(report, "w") as file:  # noqa: PTH123
    print(os.waitstatus_to_exitcode(status), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=file)
