"""The errors that reach a user as one message, with no traceback."""


class InputError(Exception):
    """Bad config or input. The message names the cause and the place."""


class Unavailable(Exception):
    """Something of ours that the work needs, such as the archive, could not be used."""
