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
