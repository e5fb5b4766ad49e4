"""The one kind of error that users are meant to read."""


class Refusal(Exception):
    """A request that cannot be met. The message names the cause and, if there is one, the fix."""
