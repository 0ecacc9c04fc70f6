def test_the_clips_come_a_page_at_a_time(api, clip, sample):
    def names(**query):
        answer = api.get("/project", **query)
        return [each["name"] for each in answer["clips"]], answer["counts"]["found"]

    clip.edit("set_clip", name="École 100%.mp4")
    assert names() == (["École 100%.mp4", "sample.mp4"], 2)
    assert names(limit=1) == (["sample.mp4"], 2)
    assert names(limit=1, search="MP4 éCOLE") == names(limit=9, search="%") == (["École 100%.mp4"], 1)
    sample.edit("set_clip", deleted=True)
    assert names(limit=9, bin=True) == (["sample.mp4"], 1)
    answer = api.get("/project", limit=0)
    assert (answer["counts"], answer["latest"]["id"]) == ({"kept": 1, "binned": 1, "found": 1}, clip.id)


def test_pages_go_on_before_a_clip_and_a_clip_knows_its_neighbours(api, clip, sample):
    assert [each["id"] for each in api.get("/project", limit=9, before=sample.id)["clips"]] == [clip.id]
    assert api.get(f"{clip.path}/neighbours") == {"older": None, "newer": sample.id}
    sample.edit("set_clip", deleted=True, skeleton="upper7")
    assert api.get(f"{clip.path}/neighbours") == {"older": None, "newer": None}
    assert api.get(f"{sample.path}/neighbours") == {"older": clip.id, "newer": None}
    used = {each["name"]: each["clips"] for each in api.get("/project", limit=0)["skeletons"]}
    assert used == {"body14": 1, "upper7": 1, "coco17": 0, "yang26": 0}
