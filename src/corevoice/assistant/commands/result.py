"""What the fast path makes of a sentence."""

from dataclasses import dataclass
from typing import Literal

from corevoice.assistant.actions import Action

Outcome = Literal["act", "confirm", "ask", "refuse", "ignore", "pass"]


@dataclass(frozen=True)
class Pending:
    """What is needed to understand the answer to a question: the sentence, and what it lacked."""

    text: str
    lacks: Literal["target", "duration", "value", "timer", "item"]
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Understanding:
    """The outcome says what the caller does next.

    act      perform `actions`
    confirm  say `reply`, and perform `actions` only after a yes
    ask      say `reply`, and give this result as `previous` with the answer
    refuse   say `reply`: it was a command, but cannot be done
    ignore   nothing is wanted (a negation, or a command taken back); say `reply`
    pass     not for the fast path; an LLM may try, and may change things only if `may_act`
    """

    outcome: Outcome
    actions: tuple[Action, ...] = ()
    reply: str = ""
    reason: str = ""
    may_act: bool = False
    pending: Pending | None = None
