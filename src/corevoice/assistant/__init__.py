"""The voice assistant: from a spoken command to a change in Home Assistant and a spoken answer."""
