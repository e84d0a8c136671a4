"""The one exception that callers need to catch, and the logger for everything less grave."""

import logging

log = logging.getLogger("tablesum_tf")


class TablesumError(ValueError):
    """A problem that the user can put right. The message names the place, cause and remedy."""


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM, raised once the work is saved and the log says how to go on."""
