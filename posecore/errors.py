"""The error that users are shown."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line that names the file and the cause."""
