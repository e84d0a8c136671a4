"""The `tablesum` command: where progress and errors go, and the exit status."""

import gc
import logging
import signal
import sys
from collections.abc import Callable, Sequence

import tablesum_tf
from tablesum_tf.cli.commands import COMMANDS
from tablesum_tf.cli.flags import Flags
from tablesum_tf.errors import Stopped, TablesumError, log
from tablesum_tf.runtime import keeping_interrupts, on_stop_signals

_FOR_NETWORKS = ("tensorflow", "keras", "onnx", "tf2onnx", "matplotlib", "PIL", "tensorboard")


def main(arguments: Sequence[str]) -> int:
    return run_command(lambda: _dispatch(arguments))


def run() -> None:
    # Importing TensorFlow makes a million lasting objects. At the usual threshold, the collector
    # would spend a second of every start searching them.
    gc.set_threshold(200_000)
    status = main(sys.argv[1:])
    gc.freeze()  # Or it would spend another second on them at the exit.
    sys.exit(status)


def _dispatch(arguments: Sequence[str]) -> None:
    name = arguments[0] if arguments else "--help"
    if name in COMMANDS:
        COMMANDS[name](Flags(f"tablesum {name}", COMMANDS[name].__doc__ or ""), arguments[1:])
    elif name == "--version":
        print(f"tablesum {tablesum_tf.__version__}")
    elif name in ("--help", "-h", "help"):
        lines = [f"  {name:<10} {command.__doc__}" for name, command in COMMANDS.items()]
        print("Usage: tablesum COMMAND [flags]\n", *lines, sep="\n")
        print("\n`tablesum COMMAND --help` lists a command's flags.")
    else:
        raise TablesumError(f"Unknown command {name!r}. Start with one of {', '.join(COMMANDS)}.")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "Warning: " * (record.levelno >= logging.WARNING) + record.getMessage()


def run_command(command: Callable[[], None]) -> int:
    """Runs `command` with progress on standard error, and returns the exit status."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    level, propagate = log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        with on_stop_signals(signal.default_int_handler), keeping_interrupts():
            command()
    except TablesumError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        if error.name not in _FOR_NETWORKS:
            raise
        print(
            f"Error: this needs {error.name}, which a light install leaves out. Run "
            "`pip install .` without TABLESUM_LIGHT. `train --model=template` needs nothing more.",
            file=sys.stderr,
        )
        return 2
    except KeyboardInterrupt as stop:
        if not isinstance(stop, Stopped):
            print(
                "Stopped. Run the same command again; `train` and `parse` resume.", file=sys.stderr
            )
        return 130
    except BrokenPipeError:  # As with `| head`.
        return 141
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
    return 0
