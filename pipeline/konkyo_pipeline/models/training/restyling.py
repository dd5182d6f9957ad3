"""Varies how the bundled sentences are put, and not what they say.

One writer's habits go with the labels: も comes with praise and は with complaints. A model that
learns those keeps 隣の物音も響きました as praise, so they are shuffled before it learns.
"""

import random
import re

from konkyo_corpus.japanese.marks import without_marks

_RESTYLED_SHARE, _OPENER_SHARE, _ENDING_SHARE = 0.6, 0.2, 0.2
_TOPIC_PARTICLE = re.compile("(?<=[一-龥ァ-ー])[はがも](?![らのっ])")
_OPENERS = ("また", "また、", "あと、", "そして", "特に", "でも", "まず、", "ちなみに")
_ENDINGS = ("!", "!!", "...", "(笑)", "ね。")


def restyled(text: str, partner: str = "") -> str:
    """The sentence, perhaps with another particle, opener or ending.

    It is the same each time that it stands with the same `partner`, or alone.
    """
    chance = random.Random(text + partner)
    if chance.random() > _RESTYLED_SHARE:
        return text
    text = _TOPIC_PARTICLE.sub(chance.choice("はがも"), text, count=1)
    if chance.random() < _OPENER_SHARE:
        text = chance.choice(_OPENERS) + text
    if chance.random() < _ENDING_SHARE:
        text = without_marks(text) + chance.choice(_ENDINGS)
    return text
