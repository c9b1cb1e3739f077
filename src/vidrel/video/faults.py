"""Tells a fault of a video's file from a fault of the machine."""

import errno
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidrel.core.errors import VideoError

MACHINE_FAULTS = {errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ESTALE, errno.EIO}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise VideoError("not a regular file")
        if status.st_size == 0:
            raise VideoError("the file is empty")
        yield
    except OSError as error:
        if error.errno in MACHINE_FAULTS:
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise VideoError(f"cannot be read: {error.strerror}") from error
