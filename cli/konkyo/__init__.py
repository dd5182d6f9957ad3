"""konkyo turns Japanese reviews into an entailment corpus with rationales.

The public names are listed in `konkyo.api`. They load on first use, so that the command line,
which lives in this package too, starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from konkyo.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            api = import_module("konkyo.api")
            if name in ("__all__", *api.__all__):
                return getattr(api, name)
        raise AttributeError(f"module 'konkyo' has no attribute {name!r}")

    def __dir__() -> object:
        return __getattr__("__all__")
