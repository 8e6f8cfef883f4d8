"""The base of every config: frozen, and strict about unknown keys."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from halluspan.errors import InputError

Precision = Literal["auto", "fp32", "bf16", "int8"]


class Settings(BaseModel):
    # Defaults are validated so that 1 and 1.0 hash alike in a cache's key.
    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, validate_default=True
    )

    @classmethod
    def parse(cls, values: object, source: object) -> Self:
        """Validate `values`, naming `source` and each offending key in the error."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = [
                f"{'.'.join(map(str, fault['loc'])) or 'top level'}: "
                + ("unknown parameter" if fault["type"] == "extra_forbidden" else fault["msg"])
                for fault in error.errors()
            ]
            raise InputError(f"{source}: {'; '.join(faults)}") from None

    def changed(self, **changes: Any) -> Self:
        """A copy with some values replaced; a dict changes only the keys it names."""
        return self.parse(merged(self.model_dump(), changes), type(self).__name__)


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if nested else value
    return result
