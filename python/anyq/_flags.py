"""The options of `python -m dpctl`: where the C library is, and the list of platforms."""

import argparse
import functools
import warnings
from collections.abc import Callable

from ._anyq import lsplatform
from ._paths import PACKAGE, get_include

# In order of precedence. Each row: the spellings, the help, and what to do.
_OPTIONS: list[tuple[list[str], str, Callable[[], None]]] = [
    *(
        ([short, long], f"list the platforms {detail}", functools.partial(lsplatform, verbosity))
        for short, long, detail, verbosity in [
            ("-f", "--full-list", "and their devices", 2),
            ("-l", "--long-list", "in detail", 1),
            ("-s", "--summary", "by name", 0),
        ]
    ),
    *(
        ([flag], f"print {what}", functools.partial(print, text))
        for flag, what, text in [
            ("--includes", "the compiler's flag for the C headers", f"-I {get_include()}"),
            ("--include-dir", "the folder of the C headers", get_include()),
            ("--cmakedir", "the folder of the CMake package", f"{PACKAGE}/cmake"),
            (
                "--library",
                "the linker's flags for the C library",
                f"-L {PACKAGE} -Wl,-rpath,{PACKAGE} -lDPCTLSyclInterface",
            ),
            ("--library-dir", "the folder of the C library", PACKAGE),
        ]
    ),
]

#: What each spelling of an option does.
FLAGS = {flag: action for flags, _, action in _OPTIONS for flag in flags}


def main(command: str) -> int:
    """Carries out the options in `sys.argv`. A listing excludes every other option."""
    parser = argparse.ArgumentParser(prog=command)
    for flags, text, _ in _OPTIONS:
        parser.add_argument(*flags, dest=flags[-1], action="store_true", help=text)
    given = [flag for flag, is_given in vars(parser.parse_args()).items() if is_given]
    if not given:
        parser.print_help()
    elif given[0] in ("--full-list", "--long-list", "--summary") and given[1:]:
        verb = "are" if given[2:] else "is"
        warnings.warn(
            f"With {given[0]}, {', '.join(given[1:])} {verb} being ignored.", stacklevel=1
        )
        del given[1:]
    for flag in given:
        FLAGS[flag]()
    return 0
