"""Reads TF_CONFIG. Given a faulty one, TensorFlow would train alone or wait for ever."""

import json
import os
import re

from tablesum_tf.errors import TablesumError

_JOBS = ("chief", "worker")
_EXAMPLE = '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}'


def read_cluster() -> tuple[list[str], int]:
    """Returns every worker's address, the chief's first, and this worker's place among them."""
    if not (text := os.environ.get("TF_CONFIG", "").strip()):
        raise _faulty("it is not set")
    try:
        config = json.loads(text)
    except ValueError as error:
        raise _faulty(f"it is not valid JSON ({error})") from None
    cluster, task = (config.get(k) if isinstance(config, dict) else 0 for k in ("cluster", "task"))
    if not isinstance(cluster, dict) or not isinstance(task, dict):
        raise _faulty("it lacks `cluster` or `task`")
    for job, listed in cluster.items():
        if job not in _JOBS:
            raise _faulty(f"it has the job {job!r}, and only `chief` and `worker` are used")
        if not isinstance(listed, list) or not listed or not all(map(_is_address, listed)):
            raise _faulty(f"`{job}` is not a list of host:port")
    addresses = [address for job in _JOBS for address in cluster.get(job, [])]
    if len(set(addresses)) < len(addresses) or len(cluster.get("chief", [])) > 1:
        raise _faulty("it lists an address twice, or two chiefs")
    job, index = task.get("type"), task.get("index")
    own = cluster.get(job, []) if job in _JOBS else []
    if type(index) is not int or not 0 <= index < len(own):
        raise _faulty(f"its cluster has no task of type {job!r} and index {index!r}")
    return addresses, addresses.index(own[index])


def _is_address(value: object) -> bool:
    match = re.fullmatch(r"\S+:([0-9]{1,5})", value) if isinstance(value, str) else None
    return match is not None and 0 < int(match[1]) < 2**16


def _faulty(cause: str) -> TablesumError:
    return TablesumError(
        f"--strategy=multi_worker cannot use TF_CONFIG: {cause}. Give each worker the same cluster "
        f"and its own index, like {_EXAMPLE}."
    )
