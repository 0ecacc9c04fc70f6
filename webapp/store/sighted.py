"""What a pose network saw of a person, as evidence for propagation."""

from sqlalchemy.orm import Session

from posecore.poses import Poses
from webapp.store.runs import runs_of
from webapp.store.tables import Person
from webapp.store.values import machine_values


def sighted_values(session: Session, person: Person, frames: range) -> Poses:
    """The tracked layer but for what was rejected; all absent unless the network made it.

    The corrected layer will not do: it holds the labels, and so hides how far off the network is on them.
    """
    run = runs_of(session, person).get("tracked")
    by_network = run is not None and run.settings.get("detector") == "blazepose"
    return machine_values(session, person, frames, ["tracked"] * by_network).poses
