from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import echochess
from echochess.errors import ConfigError
from echochess.features import glossary
from echochess.features.sets import FEATURE_SETS
from echochess.game import rules
from echochess.serving.app import create_app, create_prediction_app
from tests.support import CLASSIC_7, FORMAT_1, FORMAT_3, LOST_POCKET, WALLED_ROOK, grid


@pytest.fixture(scope="module", params=[FORMAT_1, FORMAT_3], ids=lambda folder: folder.name)
def bundle(request):
    return echochess.load_bundle(request.param / "bundle.zip")


@pytest.fixture(scope="module")
def client(bundle, tmp_path_factory):
    with TestClient(create_app(bundle, tmp_path_factory.mktemp("api") / "game.db")) as client:
        yield client


def test_predict_solve_next_and_inspect(client, bundle):
    fens = [CLASSIC_7, LOST_POCKET, "junk"]
    predicted = client.post("/predict", json={"fens": fens}).json()
    assert [row["reason"] for row in predicted] == bundle.predict(fens)["reason"].tolist()
    assert predicted[2]["score"] is None
    assert (predicted[0]["probability"] is None) == (bundle.manifest.calibration is None)
    solved = client.post("/solve", json={"fens": fens, "shortest": True}).json()
    assert [(row["status"], len(row["moves"])) for row in solved] == [
        ("solvable", 15),
        ("unsolvable", 0),
        ("invalid", 0),
    ]

    served = client.get("/next?piece=R&square=d4&difficulty=medium&count=3").json()
    assert [rules.wins(grid(row["compoundFen"]), row["moves"]) and row["band"] for row in served] == ["medium"] * 3
    assert client.get("/next?seed=0").json() == client.get("/next?seed=0").json()

    inspected = client.post("/inspect", json={"fen": CLASSIC_7}).json()
    assert (len(inspected["grids"]), len(inspected["votes"])) == (16, len(bundle.manifest.members))
    assert client.post("/inspect", json={"fen": WALLED_ROOK}).json()["difficulty"] is None
    assert client.get("/healthz").json()["status"] == "ok"
    assert {"/predict", "/solve", "/next"} <= client.get("/openapi.json").json()["paths"].keys()


def test_a_level_may_be_in_the_live_games_form(client):
    level = {"id": 2, "fen": "8/8/2q5/8/8/2R5/8/8", "obstacles": ["c4"], "width": 4}
    solved = client.post("/solve", json={"fens": [level, level | {"width": 2}], "shortest": True}).json()
    assert [(row["status"], len(row["moves"])) for row in solved] == [("solvable", 3), ("invalid", 0)]
    assert len(client.post("/inspect", json={"fen": level}).json()["moves"]) == 3


@pytest.mark.parametrize(
    "form",
    [
        "<https://example.com/#shared/FEN>",
        "[my level](https://example.com/#shared/FEN)",
        "https://example.com/#shared/FEN?utm_source=x",
        '{"id": 7, "compoundFen": "FEN"}',
        "7,FEN w - - 0 1,False",
    ],
)
def test_inspect_reads_a_level_as_the_commands_do(client, form):
    text = form.replace("FEN", WALLED_ROOK.split()[0])
    assert client.post("/inspect", json={"fen": text}).json()["grids"] == [grid(WALLED_ROOK)]


@pytest.mark.parametrize(
    ("text", "detail"),
    [
        (" ", "expected one level, found 0"),
        ("one,two", "no 'compoundFen' column; the first row has 'one', 'two'"),
        ("PK\x03\x04", "expected 8 ranks separated by '/', found 1"),  # how a zip file starts
    ],
)
def test_a_refusal_of_pasted_text_speaks_of_no_file_or_option(client, text, detail):
    assert client.post("/inspect", json={"fen": text}).json() == {"detail": detail}


def test_the_design_example_still_works_with_other_bits_or_another_shape(client):
    (example,) = client.get("/openapi.json").json()["components"]["schemas"]["DesignRequest"]["examples"]
    changes = [{}, {}, {"bits": 10}, {"shape": "quad"}, {"shape": "4x4"}]
    answers = [client.post("/design", json=example | change).raise_for_status().json() for change in changes]
    assert answers[0] != answers[1]


def test_design_and_next_by_bits(client):
    request = {"bits": 8, "unique": True, "count": 2, "seed": 0}
    designed = client.post("/design", json=request).json()
    assert [row["compoundFen"] for row in designed] == [level.fen for level in echochess.design(**request)]
    inspected = client.post("/inspect", json={"fen": designed[0]["compoundFen"]}).json()
    assert (inspected["exact"], inspected["solutions"], inspected["difficulty"]) == (True, 1, designed[0]["difficulty"])
    assert 6 <= client.get("/next?difficulty=6").json()[0]["difficulty"] < 7


@pytest.mark.parametrize(
    ("path", "request_parts", "status", "detail"),
    [
        ("/predict", {"json": {"fens": [""] * 1001}}, 413, "limit of 1,000"),
        ("/solve", {"json": {"fens": [""] * 1001}}, 413, "limit of 1,000"),
        ("/predict", {"content": [b" " * 1024] * 300}, 413, "limit of 262,144 bytes"),
        ("/solve", {"json": {"fens": [CLASSIC_7], "states": 10**9}}, 422, "limit of 200,000"),
        ("/solve", {"json": {"fens": [CLASSIC_7] * 11, "states": 200_000}}, 422, "limit of 2,000,000"),
        ("/solve", {"json": {"fen": CLASSIC_7}}, 422, "body.fens"),
        ("/solve", {"content": rb'{"fens": ["\ud800"]}'}, 422, "body.fens"),
        ("/solve", {"content": b'{"fens": ["\xff"]}'}, 400, "parsing the body"),
        ("/games", {"json": {"mode": "daily", "day": "2000-01-01"}}, 409, "no Daily for 2000-01-01"),
        ("/inspect", {"json": {"fen": "8/8"}}, 422, "8 ranks"),
        ("/next?bits=6", None, 422, "unknown parameter 'bits'"),
        ("/next?count=101", None, 422, "limit of 100"),
        ("/next?difficulty=-2", None, 422, "from 0 to 64"),
        ("/design", {"json": {"bits": 3, "kinds": "Z"}}, 422, "not a piece"),
        ("/next?square=a1", None, 422, "covers a1"),
    ],
)
def test_a_refusal_names_its_cause(client, path, request_parts, status, detail):
    headers = {"Content-Type": "application/json"}
    response = client.post(path, headers=headers, **request_parts) if request_parts else client.get(path)
    assert response.status_code == status
    assert detail in response.json()["detail"]
    operation = client.get("/openapi.json").json()["paths"][path.partition("?")[0]][response.request.method.lower()]
    assert operation["responses"]["4XX"]["content"]["application/json"]["schema"]["$ref"].endswith("/Refusal")


def test_the_documentation_describes_no_other_kind_of_error(client):
    assert "ValidationError" not in client.get("/openapi.json").text


def test_health_and_metrics_name_the_version_and_the_bundle(bundle):
    client = TestClient(create_app(bundle, Path("game.db")))
    health = client.get("/healthz").json()
    assert (health["version"], health["bundle"]) == (echochess.__version__, bundle.manifest.name)
    assert client.head("/healthz").status_code == 200
    for path in ("/static/main.js", "/games/one", "/games/two", "/no/such/page"):
        client.get(path)
    metrics = client.get("/metrics").text
    assert 'echochess_requests_total{method="GET",route="/games/{game_id}",status="404"} 2.0' in metrics
    assert 'echochess_request_seconds_count{route="other"} 1.0' in metrics
    assert f'bundle_id="{health["bundleId"]}"' in metrics


def test_an_origin_with_a_path_is_refused(bundle):
    with pytest.raises(ConfigError, match="no path"):
        create_app(bundle, Path("game.db"), cors_origins=["https://example.com/game"])


def test_every_feature_has_plain_words():
    assert {column for features in FEATURE_SETS for column in features.columns} == glossary.MEANINGS.keys()
    assert list(map(glossary.in_plain_words, ["cell_c3 = q", "mine = 2"])) == [
        "what is on c3: a black queen",
        "mine = 2",
    ]


def test_the_games_examples_can_be_sent_as_they_stand(client):
    description = client.get("/openapi.json").json()

    def send(route, game_id=""):
        body = description["paths"][route]["post"]["requestBody"]["content"]["application/json"]["schema"]
        fields = description["components"]["schemas"][body["$ref"].rpartition("/")[2]]["properties"]
        example = {name: field.get("examples", [field.get("default")])[0] for name, field in fields.items()}
        return client.post(route.format(game_id=game_id), json=example).raise_for_status().json()

    game_id = send("/games")["id"]
    for action in ("board", "hint", "win"):
        send(f"/games/{{game_id}}/{action}", game_id)
    wrong = client.post(f"/games/{game_id}/board", json={"levelId": "string", "moves": []})
    assert "not the levelId of the level in play" in wrong.json()["detail"]


def test_a_service_that_only_predicts_has_no_other_route_and_writes_nothing(bundle):
    with TestClient(create_prediction_app(bundle)) as client:
        assert client.post("/predict", json={"fens": [WALLED_ROOK]}).json()[0]["solvable"] is False
        assert set(client.get("/openapi.json").json()["paths"]) == {"/predict", "/healthz", "/metrics"}
        assert client.get("/healthz").json()["bundle"] == bundle.manifest.name
        assert 'route="/predict"' in client.get("/metrics").text
        assert client.get("/").status_code == 404
    assert not list(Path().iterdir())
