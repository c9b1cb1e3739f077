"""The version of everything that vidrel stores."""

from pathlib import Path

from vidrel.core.errors import RunError

FORMAT = 1


def check_format(found: int, path: Path) -> None:
    if found > FORMAT:
        raise RunError(
            f"{path} has format {found}, and this vidrel reads up to {FORMAT}. Upgrade vidrel."
        )
