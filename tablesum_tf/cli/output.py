"""Where results, progress and errors go."""

import logging
import os
import signal
import sys
from collections.abc import Callable

from tablesum_tf.errors import Stopped, TablesumError, log
from tablesum_tf.runtime import on_stop_signals


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "Warning: " * (record.levelno >= logging.WARNING) + record.getMessage()


def emit(text: str) -> None:
    """Writes to standard output as UTF-8, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8"))
    sys.stdout.buffer.flush()


def run_command(command: Callable[[], None]) -> int:
    """Runs `command` with progress on standard error, and returns the exit status."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    level, propagate = log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        with on_stop_signals(signal.default_int_handler):
            command()
    except TablesumError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as stop:
        if not isinstance(stop, Stopped):
            print(
                "Stopped. Run the same command: `train` and `parse` go on from what was saved.",
                file=sys.stderr,
            )
        return 130
    except BrokenPipeError:  # As with `| head`. Keep Python from flushing the pipe again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
    return 0
