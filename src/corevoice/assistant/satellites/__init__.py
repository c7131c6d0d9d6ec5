"""The ways to talk to the assistant: this machine's microphone, browser tabs, and Home Assistant's satellites."""

from corevoice.assistant.satellites.hub import Satellites

__all__ = ["Satellites"]
