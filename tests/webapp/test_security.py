import pytest


@pytest.mark.parametrize("host", ["localhost", "localhost:8740", "127.0.0.1:8740", "[::1]:8740"])
def test_own_pages_are_answered(api, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert api.client.post("/api/uploads", headers=headers).status_code == 201


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "[nonsense"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_a_foreign_host_or_page_can_neither_read_nor_write(api, headers):
    assert api.client.get("/api/project", headers=headers).status_code == 403
    assert api.client.post("/api/sample", headers=headers).status_code == 403
    assert api.get("/project")["jobs"] == []


@pytest.mark.parametrize("host", ["other.example", "[nonsense"])
def test_a_foreign_host_gets_no_page(api, host):
    response = api.client.get("/clips/1", headers={"Host": host})
    assert response.status_code == 403 and "numbered" not in response.text


def test_a_link_from_another_site_opens_the_page_but_it_cannot_be_framed(api):
    response = api.client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


def test_a_name_stays_text_in_the_page(api, clip):
    clip.edit("set_clip", name="</title><script>x</script>")
    assert "<script>x" not in api.client.get(clip.path).text
