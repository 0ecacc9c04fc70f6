"""The network's tracked layer as evidence in the editor's propagation."""

import numpy as np
import pytest

from posecore.progress import no_progress
from posecore.propagate import propagate_frames
from tests.webapp.making import WRIST
from webapp.jobs import live
from webapp.store.layers import save_layer


@pytest.mark.parametrize("detector", ["blazepose", "yang"])
def test_only_the_networks_own_layer_is_evidence(project, sample, truth, monkeypatch, detector):
    tracked, given = truth.copy(), []
    tracked.xy[:, WRIST] += 9
    save_layer(project, sample.person, "tracked", tracked, settings={"detector": detector}, made_from={})
    sample.put_layer("corrected", truth)
    sample.edit("set_clip", trim=[0, 5])
    sample.label_from(truth, [0, 5])

    def noting(*arguments, sighted, **options):
        given.append(sighted)
        return propagate_frames(*arguments, sighted=sighted, **options)

    monkeypatch.setattr(live, "propagate_frames", noting)
    live.settle(project, sample.id, no_progress)
    assert (
        np.allclose(given[0].xy[:6], tracked.xy[:6], atol=0.1) if detector == "blazepose" else not given[0].state.any()
    )
    shown = sample.shown()
    assert (shown.source[1:5] == "propagated").all() and np.abs(shown.xy - truth.xy)[1:5, WRIST].max() < 6
