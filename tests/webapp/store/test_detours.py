import random

from sqlalchemy import select

from tests.webapp.making import WRIST, flat_track
from webapp.store.tables import Edit


def test_going_back_again_and_again_is_exact_and_never_longer_than_the_edits_themselves(project, clip):
    def state():
        return {
            person: [repr(values.tolist()) for values in vars(clip.shown(person)).values()] for person in clip.people()
        }

    def edit_something():
        people, frame = clip.people(), chance.randrange(1, 100)
        one, other = chance.sample(people, 2)
        return chance.choice(
            [
                lambda: clip.label(frame, {WRIST: (frame, 1.5)}, one),
                lambda: clip.edit("presence", person=one, first=frame, last=frame + 9, present=chance.random() < 0.4),
                lambda: clip.edit("swap_identity", person=one, other=other, frame=frame),
                lambda: clip.edit("split", person=one, frame=frame),
                lambda: clip.edit("set_clip", trim=[0, frame + 30]),
            ]
        )()

    chance, own = random.Random(1), []
    clip.put_layer("tracked", flat_track(1))
    start = clip.edit("split", person=clip.person, frame=70)["revision"]
    states = {start: state()}
    for _ in range(12):
        for _ in range(2):
            if edit := edit_something():
                states[edit["revision"]] = state()
                own.append(edit["revision"])
        revision = chance.choice([start, *states])
        clip.edit("restore", revision=revision)
        assert state() == states[revision]
    with project.read() as session:
        lengths = {edit.revision: len(edit.changes) for edit in session.scalars(select(Edit))}
    assert max(lengths.values()) <= sum(lengths[revision] for revision in own)
