"""The command `anyq`, which is also `python -m anyq`."""

import signal
import sys

from . import _anyq, _flags


def main() -> int:
    """Runs the command on this process's arguments and returns its exit status."""
    if _flags.FLAGS.keys() & sys.argv[1:2]:
        return _flags.main("anyq")
    # The command is native code, which Python's own handler could not interrupt.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _anyq.run_command(["anyq", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
