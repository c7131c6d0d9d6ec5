"""A package for each family. Each offers `recognise`, which picks its files from a listing, and `Model`."""

FAMILIES = ("piper", "kokoro")  # in the order in which they are offered a user's files
