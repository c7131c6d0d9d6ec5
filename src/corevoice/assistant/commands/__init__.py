"""The fast path: a sentence to actions, by grammar alone, acting only when every word is accounted for."""

from corevoice.assistant.commands.biasing import bias_phrases
from corevoice.assistant.commands.courtesy import short_answer
from corevoice.assistant.commands.result import Understanding
from corevoice.assistant.commands.turn import is_complete, understand

__all__ = ["Understanding", "bias_phrases", "is_complete", "short_answer", "understand"]
