"""Many texts or recordings in one run: a manifest's rows become tasks, which processes here or on Ray carry out."""
