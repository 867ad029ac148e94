"""How a suite's cases are stored. Each suite that saves cases has a `FORM` in its casejson.py."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rvjdk.intrinsics import Intrinsic

_Case = TypeVar("_Case")


@dataclass(frozen=True)
class CaseForm(Generic[_Case]):
    suite: str
    case_type: type[_Case]
    to_json: Callable[[_Case], dict[str, Any]]
    from_json: Callable[[Intrinsic, object, str], _Case]
    """Takes the stub, the file's content, and the words with which an error begins."""
