"""The errors that relsage raises on purpose. Each message is one line, fit to show a user."""


class RelsageError(Exception):
    """Something that the user can put right."""


class InputError(RelsageError, ValueError):
    """A file or value is missing, damaged or ambiguous."""


class LimitError(InputError):
    """Input is past one of the documented limits."""


class ModelError(RelsageError):
    """A model cannot be opened, or cannot do what was asked."""


class OutputError(RelsageError):
    """A file could not, or may not, be written. Whatever was there is untouched."""
