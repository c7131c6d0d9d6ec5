"""Fast speech on a CPU alone. The names in `__all__` are the public interface; every submodule is private."""

from corevoice._errors import Error, InputError

__all__ = ["Error", "InputError"]
