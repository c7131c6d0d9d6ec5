"""The conversation agent that Home Assistant's own satellites reach over Wyoming."""

from wyoming.event import Event
from wyoming.handle import Handled, NotHandled
from wyoming.info import HandleModel, HandleProgram, Info

from corevoice.assistant.core import Assistant
from corevoice.server.wyoming import ATTRIBUTION, Client, WyomingService, field


class Handle(WyomingService):
    opened_by = ("transcript",)

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant

    def describe(self, info: Info) -> None:
        summary = "Commands, timers and questions"
        model = HandleModel("assistant", ATTRIBUTION, True, summary, None, languages=["en"])
        info.handle.append(
            HandleProgram("corevoice", ATTRIBUTION, True, summary, None, [model], supports_home_control=True)
        )

    async def answer(self, request: Event, client: Client) -> None:
        text, context = field(request, "text", str), field(request, "context", dict, {})
        talk, device, satellite = (
            value if isinstance(value := context.get(key), str) else None
            for key in ("conversation_id", "device_id", "satellite_id")
        )
        link = self._assistant.link
        room = link.area_of(device, satellite) if link else None
        key = f"wyoming {client.host} {device} {satellite} {talk}" if talk or device or satellite else None
        conversation = self._assistant.conversation(key, room)
        reply = conversation.respond(text, "wyoming")
        said = await reply.text_or_cancel()
        if reply.turn.decision == "unknown":
            await client.send(NotHandled(said, context))
        else:
            await client.send(Handled(said, context, conversation.awaiting_answer))
