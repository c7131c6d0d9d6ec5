"""What is kept on disk: the catalogue, downloads, checkpoints and prepared weights."""
