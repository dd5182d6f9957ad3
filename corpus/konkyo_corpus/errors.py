"""The one exception for faults that the user can mend."""


class KonkyoError(Exception):
    """A fault in the user's input or set-up.

    The message gives the place, the value and the next step. The command line and the server
    each show it as it is, with no traceback.
    """
