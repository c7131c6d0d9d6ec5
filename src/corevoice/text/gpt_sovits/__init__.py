"""Text to the phones that GPT-SoVITS was trained on. Each language is imported when it is first met."""

from corevoice.text.gpt_sovits.frontend import Frontend, Phones, Segment
from corevoice.text.gpt_sovits.modes import language_mode, modes_of
from corevoice.text.gpt_sovits.splitting import METHODS
from corevoice.text.gpt_sovits.symbols import symbol_ids

__all__ = ["METHODS", "Frontend", "Phones", "Segment", "language_mode", "modes_of", "symbol_ids"]
