"""The one exception that reaches users as a message instead of a traceback."""


class CoopdError(Exception):
    """Something the user can put right. The message names the cause and, if known, the fix."""
