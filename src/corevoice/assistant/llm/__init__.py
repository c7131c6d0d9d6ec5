"""The optional language model: its endpoint, the tools that it is offered, and what of its text may be spoken."""
