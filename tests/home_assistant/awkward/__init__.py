"""Runs inside the test Home Assistant: devices that behave as real ones do, and as the demo's do not."""

import asyncio

from homeassistant.components import assist_satellite, lock, media_player, switch
from homeassistant.exceptions import HomeAssistantError


async def async_setup(hass, config):
    switches = [Late("Late Plug"), Deaf("Deaf Plug"), Broken("Broken Plug"), Hung("Hung Plug"), Away("Away Plug")]
    await hass.data["switch"].async_add_entities(switches)
    await hass.data["lock"].async_add_entities([Endless("Endless Lock"), Jamming("Jamming Lock")])
    await hass.data["media_player"].async_add_entities([Jukebox("Jukebox")])
    await hass.data["assist_satellite"].async_add_entities([Satellite("Puck")])
    return True


class Device:
    _attr_should_poll = False

    def __init__(self, name):
        self._attr_name = name

    def report(self, **values):
        for name, value in values.items():
            setattr(self, f"_attr_{name}", value)
        self.async_write_ha_state()


class Deaf(Device, switch.SwitchEntity):
    _attr_is_on = False

    async def async_turn_on(self):
        pass

    async def async_turn_off(self):
        self.report(is_on=False)


class Late(Deaf):
    """Reports after the call has returned, as a radio device does."""

    async def async_turn_on(self):
        self.hass.loop.call_later(0.2, lambda: self.report(is_on=True))


class Broken(Deaf):
    async def async_turn_on(self):
        raise HomeAssistantError("No route to the plug")


class Hung(Deaf):
    async def async_turn_on(self):
        await asyncio.sleep(6)  # past our patience, and short of holding up the restart


class Away(Deaf):
    _attr_available = False


class Endless(Device, lock.LockEntity):
    _attr_is_locked = False

    async def async_lock(self):
        self.report(is_locking=True)


class Jamming(Endless):
    async def async_lock(self):
        self.report(is_locking=True, is_jammed=False)
        self.hass.loop.call_later(0.2, lambda: self.report(is_locking=False, is_jammed=True))


class Jukebox(Device, media_player.MediaPlayerEntity):
    """Finds only jazz, and has volume steps but no level."""

    _can = media_player.MediaPlayerEntityFeature
    _attr_supported_features = _can.SEARCH_MEDIA | _can.PLAY_MEDIA | _can.STOP | _can.VOLUME_STEP
    _attr_state = media_player.MediaPlayerState.IDLE

    async def async_search_media(self, query):
        found = [
            media_player.BrowseMedia(
                title=title,
                media_class="album",
                media_content_type="album",
                media_content_id=title,
                can_play=playable,
                can_expand=True,
            )
            for title, playable in (("Jazz Folder", False), ("Kind of Blue", True))
        ]
        return media_player.SearchMedia(result=found if "jazz" in query.search_query else [])

    async def async_play_media(self, media_type, media_id, **_):
        self.report(state=media_player.MediaPlayerState.PLAYING, media_title=media_id)

    async def async_media_stop(self):
        self.report(state=media_player.MediaPlayerState.IDLE, media_title=None)

    async def async_volume_up(self):
        self.report(extra_state_attributes={"stepped": "up"})


class Satellite(Device, assist_satellite.AssistSatelliteEntity):
    _attr_unique_id = "puck"
    _attr_supported_features = assist_satellite.AssistSatelliteEntityFeature.ANNOUNCE

    async def async_announce(self, announcement):
        self.report(extra_state_attributes={"announced": announcement.message})

    def async_get_configuration(self):
        return assist_satellite.AssistSatelliteConfiguration([], [], 0)

    async def async_set_configuration(self, config):
        pass

    def on_pipeline_event(self, event):
        pass
