"""Where the package keeps its files, and where its environment keeps drivers."""

import os
import site
import sys

from . import _anyq

PACKAGE = os.path.dirname(os.path.abspath(__file__))


def get_include() -> str:
    """Returns the folder of the C headers, for a compiler's `-I` option."""
    return os.path.join(PACKAGE, "include")


def search_this_environment() -> None:
    """Lets the back ends find drivers that pip or conda installed. Nothing is loaded yet."""
    roots = [sys.prefix, *site.getsitepackages(), os.path.dirname(PACKAGE)]
    if site.ENABLE_USER_SITE:
        roots += [site.getuserbase(), site.getusersitepackages()]
    for root in roots:
        _anyq.add_search_root(root)
