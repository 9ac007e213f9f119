"""The `nuclet` command."""

import signal
import sys

from nuclet._native import run_command


def main() -> None:
    # Python's own handler would hold Ctrl-C back until the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_command(["nuclet", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
