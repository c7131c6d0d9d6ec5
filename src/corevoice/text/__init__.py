"""From written text to phonemes."""
