"""The `tablesum` command."""

import gc
import sys
from collections.abc import Sequence

import tablesum_tf
from tablesum_tf.cli import explain, export, parse, score, summarize, train
from tablesum_tf.cli.output import run_command
from tablesum_tf.errors import TablesumError

_COMMANDS = {
    "summarize": summarize,
    "train": train,
    "score": score,
    "explain": explain,
    "parse": parse,
    "export": export,
}


def main(arguments: Sequence[str]) -> int:
    return run_command(lambda: _dispatch(arguments))


def run() -> None:
    # Importing TensorFlow makes a million lasting objects. At the usual threshold, the collector
    # would spend a second of every start searching them.
    gc.set_threshold(200_000)
    sys.exit(main(sys.argv[1:]))


def _dispatch(arguments: Sequence[str]) -> None:
    name = arguments[0] if arguments else "--help"
    if name in _COMMANDS:
        _COMMANDS[name].run(arguments[1:])
    elif name == "--version":
        print(f"tablesum {tablesum_tf.__version__}")
    elif name in ("--help", "-h", "help"):
        lines = [f"  {name:<10} {module.__doc__}" for name, module in _COMMANDS.items()]
        print("Usage: tablesum COMMAND [flags]\n", *lines, sep="\n")
        print("\n`tablesum COMMAND --help` lists a command's flags.")
    else:
        raise TablesumError(f"Unknown command {name!r}. Start with one of {', '.join(_COMMANDS)}.")
