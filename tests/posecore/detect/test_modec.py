from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from posecore.detect import detect_people, load_detector
from posecore.detect.modec.body import CHAINS, PARTS, SHOULDER, Torso
from posecore.detect.modec.chains import best_chains
from posecore.detect.modec.finder import WithLegs
from posecore.detect.modec.halves import HalfSearch, halves_of
from posecore.detect.modec.model import SHIPPED, load_modec_model
from posecore.errors import InputError
from posecore.features.hog import hog, mirrored
from posecore.features.view import View
from posecore.formats.coco import read_coco
from posecore.sample.drawing import room
from posecore.video import read_image
from tests.posecore.scenes import detector, pictures
from tests.posecore.upper_bodies import arm_pck, upper_pictures

TORSO = np.array([143.0, 118, 44, 66])


@given(st.integers(0, 10**6))
def test_chains_are_placed_as_trying_every_neighbour_would(seed):
    random, (rows, columns) = np.random.default_rng(seed), (5, 6)
    responses, extra = (random.standard_normal((*n, 7, rows, columns), np.float32) for n in ((2,), ()))
    springs, offsets = random.uniform(0.05, 1, (2, 6, 2)).astype(np.float32), random.integers(-3, 4, (2, 6, 2))
    totals, places = best_chains(responses, extra, springs, offsets, np.array([1, 2, 3, 9]))
    grid = np.array([(x, y) for y, x in product(range(rows), range(columns))])
    for mode in range(2):
        scores = (responses[mode] + extra).reshape(7, -1)
        scores[SHOULDER, (grid[:, 0] < 1) | (grid[:, 0] > 3) | (grid[:, 1] < 2)] = -np.inf
        best = scores[0]
        for link in range(6):
            costs = (grid[:, None] - grid - offsets[mode, link]) ** 2 @ springs[mode, link]
            best = scores[link + 1] + (best - costs).max(axis=1)
        stretch = np.diff(places[mode], axis=0) - offsets[mode]
        own = scores[range(7), places[mode] @ [1, columns]].sum() - (springs[mode] * stretch**2).sum()
        assert totals[mode] == pytest.approx(best.max(), abs=1e-3) and own == pytest.approx(best.max(), abs=1e-3)


def test_mirrored_features_are_those_of_the_mirrored_picture():
    picture = np.random.default_rng(0).uniform(0, 255, (48, 64, 3))
    assert np.allclose(mirrored(hog(picture, 8)), hog(picture[:, ::-1], 8), atol=2e-3)


def test_one_model_serves_both_arms():
    picture = upper_pictures()[20] + np.random.default_rng(0).random((205, 480, 3), np.float32)
    model, torso = detector("modec").model, Torso(np.array([200.0, 118]), 44.0, 0.2)
    other = halves_of(picture, torso, 1.0, model.cell)[1]
    own = halves_of(picture[:, ::-1].copy(), Torso(np.array([279.0, 118]), 44.0, -0.2), 1.0, model.cell)[0]
    search, modes = HalfSearch(model), np.arange(4)
    a, b = (search.fits(half, modes, search.responses(half, modes), half.no_bonus()) for half in (other, own))
    assert np.allclose(a.scores, b.scores, atol=0.3)
    assert np.allclose(other.view.to_pixels(b.places) * [-1, 1] + [479, 0], own.view.to_pixels(b.places))


@pytest.mark.parametrize("torsos", [(), [TORSO]], ids=["found", "from a box"])
def test_an_upper_body_is_posed_with_its_own_sides(torsos):
    pose = detect_people(detector("modec"), upper_pictures()[0], torsos=torsos)
    assert arm_pck(pose) > 0.8 and ((pose.score > 0) & (pose.score < 1)).all()


def test_an_empty_room_has_nobody():
    assert len(detect_people(detector("modec"), room()[::2, ::2], None)) == 0


@pytest.mark.parametrize("box", [(0, 0, 0, 0), (-900, 40, 30, 45), (0, 0, 5000, 1)])
def test_any_torso_box_gives_a_pose(box):
    assert np.isfinite(detector("modec").on_torso(upper_pictures()[0], np.array(box, float)).xy).all()


@pytest.mark.parametrize("stretch", [1, -1])
def test_a_bonus_draws_its_own_part_also_in_a_mirrored_view(stretch):
    modec, picture, wrist = detector("modec"), upper_pictures()[0], CHAINS[0, -1]
    (found,) = modec.search(picture, 1)
    view = View.around(found.xy, found.part_size / 5, 6, stretch=(stretch, 1))
    bonus = np.zeros((len(PARTS), view.rows, view.columns), np.float32)
    wanted = view.to_places(modec.guided(picture, view, bonus).xy[wrist]).round().astype(int) + np.array([2, -3])
    bonus[wrist, wanted[1], wanted[0]] = 5
    assert np.abs(view.to_places(modec.guided(picture, view, bonus).xy[wrist]) - wanted).max() < 0.8


def test_the_cascade_skips_most_modes():
    modec = detector("modec")
    assert all(1 <= len(modes) < 20 for modes in modec.cascade(upper_pictures()[0], Torso.in_box(TORSO)))


def test_the_authors_model_is_as_good_as_published(shared):
    authors, labels = load_detector("modec", shared / "models/MODEC-model.mat"), shared / "stills/flic_test.json"
    truth, hits = read_coco(labels), []
    for row in range(0, len(truth.poses), 20):
        picture = read_image(labels.with_suffix("") / truth.images[truth.image_index[row]].file_name)
        hits.append(arm_pck(detect_people(authors, picture, torsos=[truth.torso_box[row]]), truth.poses[[row]]))
    assert np.mean(hits) > 0.68


def authors_file(path, **changes):
    """Two modes in the layout of MODEC-model.mat."""
    part = {"filter": np.zeros((5, 5, 32)), "coeff_dx2": 0.01, "coeff_dy2": 0.02, "mu": [-1.5, 2.0]}
    part |= {"bias": 0.5, "filter_root": np.zeros((9, 9, 10))} | changes
    chains = np.empty(2, object)
    chains[:] = [np.array([tuple(part.values())] * 7, [(name, object) for name in part]) for _ in range(2)]
    params = {"mode_filter_w": np.arange(2296 * 2.0).reshape(2, -1).T, "mode_filter_alpha": 0.6, "hog": {"sbin": 8}}
    params["globalfeats"] = np.eye(2)[..., None] * [1, 0, 1, 0]
    savemat(path, {"mdls": {"models": chains, "lr_compatibility": [1.0, 2, 4, 8], "params": params}})
    return path


def test_the_authors_layout_is_read(tmp_path):
    model = load_modec_model(authors_file(tmp_path / "a.mat"))
    nats, cells = model.biases[0] / 0.5, model.cascade[0, :-1].reshape(17, 15, 9)
    assert np.allclose(model.pairs / nats, 5 * np.eye(2)) and np.allclose(model.springs / nats, [0.01, 0.02])
    assert np.allclose([cells[0, 1, 0], cells[0, 0, 1]] / cells[1, 0, 0], [17, 17 * 15])
    assert (HalfSearch(model).offsets == [2, -2]).all()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"coeff_dx2": 0.0}, "springs"),
        ({"mu": [1e9, 0]}, "springs"),
        ({"filter": np.zeros((5, 5, 31))}, "do not fit"),
        ({"bias": np.nan}, "not finite"),
        ({"mu": "text"}, "not a MODEC model"),
    ],
)
def test_wrong_arrays_never_reach_the_kernels(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        load_modec_model(authors_file(tmp_path / "a.mat", **changes))


@pytest.mark.parametrize("suffix", [".mat", ".npz"])
@pytest.mark.parametrize("kept", [0, 100, 200, 9000])
def test_a_truncated_file_is_refused_by_name(tmp_path, suffix, kept):
    whole = authors_file(tmp_path / "whole.mat") if suffix == ".mat" else SHIPPED
    (path := tmp_path / f"a{suffix}").write_bytes(whole.read_bytes()[:kept])
    with pytest.raises(InputError, match=f"a{suffix}: not a MODEC model"):
        load_detector("modec", path)


def test_another_kind_of_model_is_refused(tmp_path):
    savemat(tmp_path / "yang.mat", {"model": {"sbin": 4}})
    for path in tmp_path / "yang.mat", SHIPPED.with_name("yang.npz"), tmp_path:
        with pytest.raises(InputError, match="not a MODEC model"):
            load_detector("modec", path)


def test_legs_help_to_follow_a_torso_only_while_they_are_in_view():
    finder, whole, cut = detector("modec").finder, pictures()[0], upper_pictures()[0]
    (found,) = finder.upper.search(cut, 1)
    standing = finder.follow(whole, found, np.zeros(len(PARTS)), ())
    seated = finder.follow(cut, standing, np.zeros(len(PARTS)), ())
    assert [isinstance(one, WithLegs) for one in (found, standing, seated)] == [False, True, False]
    assert np.abs(standing.xy - seated.xy)[CHAINS].max() < found.part_size
