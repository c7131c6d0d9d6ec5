"""What chat models write, as a narrator would read it: reasoning, code, tables, citations, ticks and LaTeX.

`narration` rewrites the text before it is divided among voices or into sentences, so every model reads it alike.
"""
