from collections import Counter

from konkyo_pipeline.models.training.restyling import restyled


def test_restyling_varies_the_particle_and_keeps_what_is_said():
    sentences = [f"{number}号室も狭かったです。" for number in range(300)]
    varied = list(map(restyled, sentences))
    assert varied == list(map(restyled, sentences))
    assert all("狭かったです" in text for text in varied)
    particles = Counter(text.partition("号室")[2][0] for text in varied)
    assert particles.keys() == set("はがも")
    assert min(particles.values()) > 30
