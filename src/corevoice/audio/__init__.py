"""Samples, their files and their loudness."""
