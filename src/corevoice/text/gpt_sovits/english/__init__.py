"""English, in ARPAbet."""

from corevoice.text.gpt_sovits.english.normalisation import normalise
from corevoice.text.gpt_sovits.english.pronunciation import pronounce
from corevoice.text.gpt_sovits.own_words import OwnWords
from corevoice.text.gpt_sovits.reading import Reading

_FEWEST_PHONES = 4  # a shorter run gets a comma in front


def read(text: str, own: OwnWords) -> Reading:
    normalised = normalise(text)
    phones = pronounce(normalised, own)
    return Reading(normalised, phones if len(phones) >= _FEWEST_PHONES else [",", *phones])
