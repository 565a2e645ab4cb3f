"""What every section of the policy file has in common."""

import os
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo
from pydantic.alias_generators import to_camel

from netguard import paths


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=to_camel, defer_build=True)


def _absolute(path: str, info: ValidationInfo) -> str:
    if "\0" in path:
        raise ValueError("a path cannot hold a NUL; in double quotes YAML reads `\\0` as one, so use single quotes")
    path = paths.expand_home(path, info.context or os.environ)
    if not os.path.isabs(path):
        raise ValueError(f"`{path}` is relative, so it would follow the agent's folder; write an absolute path")
    return path


AbsolutePath = Annotated[str, AfterValidator(_absolute)]
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
