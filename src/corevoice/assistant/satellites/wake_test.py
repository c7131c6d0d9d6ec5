"""The wizard's live test of a wake phrase: what was heard, and why it did or did not wake."""

from corevoice.assistant.hearing.events import Command, Ignored, Waiting, Woke
from corevoice.assistant.hearing.waking import Verdict
from corevoice.assistant.satellites.browser import Tab
from corevoice.assistant.satellites.listening import Listening


async def report_attempts(listening: Listening, tab: Tab) -> None:
    """Until cancelled."""
    woke, active = None, False
    while True:
        for event in await listening.events():
            match event:
                case Woke():
                    woke = event.verdict
                case Ignored():
                    _report(tab, event.verdict, "")
                case Command() | Waiting() if woke:
                    _report(tab, woke, event.text if isinstance(event, Command) else "")
                    listening.ear.forget()  # the next attempt needs the phrase again
        if listening.ear.hears_speech != active:
            tab.tell("speech", active=(active := not active))


def _report(tab: Tab, verdict: Verdict, command: str) -> None:
    words, match = verdict.words, verdict.match
    heard = " ".join([*(word.text for word in words[: match.end]), command]) if command and match else verdict.heard
    support = round(match.support, 2) if match else 0.0
    tab.tell("attempt", woke=not verdict.reason, heard=heard, command=command, support=support, reason=verdict.reason)
