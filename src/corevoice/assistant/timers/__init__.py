"""Timers: kept on disk, commanded by voice, and rung where they were set."""
