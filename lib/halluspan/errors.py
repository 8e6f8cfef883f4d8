"""The errors a user can act on. The command line prints them without a traceback."""


class HalluspanError(Exception):
    """A problem with a known cause; the message says what to do about it."""


class InputError(HalluspanError, ValueError):
    """Bad input. The message starts with the file and line, where there is one."""


def shown(value: object) -> str:
    """A value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."
