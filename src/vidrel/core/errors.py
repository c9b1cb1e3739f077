"""The two faults that are shown as a message, not a traceback."""


class RunError(Exception):
    """Stops the run: a bad setting, a model that will not load, a damaged cache."""


class VideoError(Exception):
    """Fails one video while the others go on. Never raised for a fault of the machine."""
