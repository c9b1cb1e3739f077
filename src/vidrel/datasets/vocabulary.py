"""A dataset's objects and predicates, each split into base and novel."""

from collections.abc import Collection
from pathlib import Path

from pydantic import BaseModel, ValidationError, model_validator

from vidrel.config_files import read_config
from vidrel.core.errors import RunError
from vidrel.datasets.records import explain

STANDARD = Path(__file__).parent / "splits"


class Split(BaseModel):
    base: list[str]
    novel: list[str]

    @property
    def all(self) -> list[str]:
        """Sorted, so that a name's place says nothing of its side."""
        return sorted(self.base + self.novel)

    @model_validator(mode="after")
    def _distinct(self) -> "Split":
        if repeated := sorted({name for name in self.all if self.all.count(name) > 1}):
            raise ValueError(f"{', '.join(repeated)} is listed twice")
        return self


class Vocabulary(BaseModel):
    objects: Split
    predicates: Split


def read_vocabulary(path: Path) -> Vocabulary:
    """From JSON or YAML."""
    try:
        return Vocabulary.model_validate(read_config(path))
    except ValidationError as error:
        raise RunError(explain(path, error)) from None


def standard_vocabulary(dataset: str) -> Vocabulary:
    return read_vocabulary(STANDARD / f"{dataset}.yaml")


def recognise(objects: Collection[str], predicates: Collection[str]) -> Vocabulary | None:
    """The standard vocabulary that has all these names, if just one does."""
    fitting = [
        known
        for known in map(read_vocabulary, sorted(STANDARD.glob("*.yaml")))
        if set(objects) <= set(known.objects.all) and set(predicates) <= set(known.predicates.all)
    ]
    return fitting[0] if len(fitting) == 1 else None
