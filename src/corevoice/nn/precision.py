"""How finely each component of a model is stored and multiplied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, get_args

from corevoice.errors import InputError, unknown

# fp32 keeps a checkpoint's numbers as they are, in 16 bits where those hold them, and multiplies in fp32.
Storage = Literal["fp32", "bf16", "int16", "int8", "int7", "int4"]

LANGUAGE_MODEL = "lm"

# The language model's storage, then every other component's.
MODES: dict[str, tuple[Storage, Storage]] = {
    "fp32": ("fp32", "fp32"),
    "bf16": ("bf16", "bf16"),
    "selective_int8": ("int8", "fp32"),
    "selective_int4": ("int4", "fp32"),
    "full_int8": ("int8", "int8"),
    "int4": ("int4", "int8"),
}
# For recognisers, whose encoders multiply many rows at a time. With one scale for a row, int7 does that fastest.
ASR_MODES: dict[str, tuple[Storage, Storage]] = {**MODES, "encoder_int7": ("int8", "int7")}
# For models that are mostly convolutions. int8 is for their long kernels only, and the other layers get int16.
CONVOLUTION_MODES: dict[str, tuple[Storage, Storage]] = {
    "fp32": ("fp32", "fp32"),
    "int16": ("int16", "int16"),
    "acoustic_int16": ("fp32", "int16"),
    "acoustic_int8": ("fp32", "int8"),
}


@dataclass(frozen=True)
class Precision:
    name: str
    storages: Mapping[str, Storage]  # by component
    modes: Mapping[str, tuple[Storage, Storage]] = field(default_factory=lambda: MODES)  # all that the model has

    @property
    def choices(self) -> list[Storage]:
        """What a component can be set to, finest first."""
        return _choices(self.modes)

    @classmethod
    def parse(
        cls,
        setting: object,
        components: Sequence[str],
        auto: str,
        offered: Mapping[str, tuple[Storage, Storage]] = MODES,
    ) -> "Precision":
        """A mode, `auto`, or a list such as lm=int4,codec=int8, in which a component left out is fp32."""
        text = "".join(str(setting).lower().split()).replace("-", "_")
        text = {"auto": auto, "int8": "full_int8"}.get(text, text)
        modes: dict[str, dict[str, Storage]] = {}
        for mode, (lm, rest) in offered.items():
            modes[mode] = {name: lm if name == LANGUAGE_MODEL else rest for name in components}
        choices = _choices(offered)
        example = ",".join(f"{name}={'int8' if 'int8' in choices else choices[-1]}" for name in components)
        if "=" not in text:
            if text not in modes:
                raise unknown("precision", setting, modes, f"Choose auto, {', '.join(modes)}, or a list: {example}.")
            return cls(text, modes[text], offered)

        named: dict[str, Storage] = {}
        for item in filter(None, text.split(",")):
            component, _, storage = item.partition("=")
            if component not in components:
                raise unknown("component", component, components, f"Name this model's, as in {example}.")
            if storage not in choices:
                cure = f"{component} takes {', '.join(choices[:-1])} or {choices[-1]}."
                raise unknown("precision", storage, choices, cure)
            if named.setdefault(component, storage) != storage:
                raise InputError(f"The precision {setting!r} sets {component} twice. Give it once.")
        storages = {name: named.get(name, "fp32") for name in components}
        for mode, of_mode in modes.items():
            if of_mode == storages:
                return cls(mode, storages, offered)
        return cls(",".join(f"{name}={storage}" for name, storage in storages.items()), storages, offered)


def _choices(modes: Mapping[str, tuple[Storage, Storage]]) -> list[Storage]:
    used = set(chain.from_iterable(modes.values()))
    return [storage for storage in get_args(Storage) if storage in used]
