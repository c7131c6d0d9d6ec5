"""The link to Home Assistant: its home followed live, and actions performed in it."""

from corevoice.assistant.home_assistant.link import Checked, HomeAssistant, check, snapshot
from corevoice.assistant.home_assistant.outcome import Outcome

__all__ = ["Checked", "HomeAssistant", "Outcome", "check", "snapshot"]
