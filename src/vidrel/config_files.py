"""Settings as people write them: YAML files, and KEY=VALUE."""

from pathlib import Path
from typing import Any

import yaml

from vidrel.core.errors import RunError


class _TextLoader(yaml.BaseLoader):
    """Leaves types to pydantic, so that the predicate `on` stays a word; refuses repeated keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(
                    problem=f"`{key.value}` is set twice", problem_mark=key.start_mark
                )
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> Any:
        is_plain = not getattr(node, "style", None)
        return None if is_plain and node.value in ("", "~", "null") else node.value


def read_config(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            values = yaml.load(file, _TextLoader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise RunError(f"Cannot read {path}: {error}") from None
    if not isinstance(values, dict):
        raise RunError(f"{path} must hold `key: value` lines.")
    return values


def parse_assignment(text: str) -> dict[str, Any]:
    """`a.b=1` as a layer of settings. Only lists and null are YAML; all else is plain text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise RunError(f"Expected KEY=VALUE, got {text!r}.")
    try:
        is_yaml = value.startswith("[") or value == "null"
        return {key: yaml.load(value, _TextLoader) if is_yaml else value}
    except yaml.YAMLError as error:
        raise RunError(f"Cannot read the value of {key}: {error}") from None
