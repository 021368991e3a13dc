"""Getting the embedding model, from a hub on loopback."""

import json
import shutil
import time

import pytest

from honcho_mcp.config.settings import DEFAULT_EMBEDDING_MODEL
from honcho_mcp.search import embedder
from honcho_mcp.search.model_files import DEFAULT_REVISION, ModelSource
from tests.support.hub import Hub
from tests.support.machine import eventually
from tests.support.model import FOLDER
from tests.support.tls import Authority

WITHOUT_RUNTIME = "import sys; sys.modules.update(onnxruntime=None, numpy=None, huggingface_hub=None)\n"


@pytest.fixture
def hub(model, machine):
    """`machine` has no model yet, and gets it from here."""
    del machine.env["HF_HUB_OFFLINE"], machine.env["HF_HUB_CACHE"]
    with Hub() as running:
        machine.env["HF_ENDPOINT"] = running.url
        yield running


@pytest.fixture
def folder(model, tmp_path):
    return shutil.copytree(FOLDER, tmp_path / "own-model")


def state(machine):
    return machine.json("status")["semantic_search"]


def test_index_fetches_the_pinned_files_once_and_tells_nobody_anything(machine, hub):
    machine.run("remember", "Has a beagle")
    assert (state(machine)["state"], state(machine)["waiting"], hub.requests) == ("missing", 1, [])

    done = machine.run("index", env={"HF_TOKEN": "hf_private", "CLAUDECODE": "1"})
    assert "Downloading" in done.stderr and "Embedded 1 record" in done.stdout
    asked = {path for _, path, _ in hub.requests}
    assert asked == {f"/{DEFAULT_EMBEDDING_MODEL}/resolve/{DEFAULT_REVISION}/{name}" for name in hub.files}
    assert not any("Authorization" in sent or "agent/" in sent["User-Agent"] for *_, sent in hub.requests)
    # onnxruntime's telemetry would keep a device id beside it.
    assert [path.name for path in (machine.home / ".cache").iterdir()] == ["huggingface"]

    hub.requests.clear()
    assert machine.json("index") == {"model": DEFAULT_EMBEDDING_MODEL, "embedded": 0}
    assert (state(machine)["state"], state(machine)["waiting"], hub.requests) == ("ready", 0, [])


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("refused", "403"),
        ("corrupt", "not the published ones"),
        pytest.param("partial", "download of", marks=pytest.mark.stress),
    ],
)
def test_a_bad_download_is_explained_and_made_good_at_the_next_try(machine, hub, fault, said):
    hub.fault = fault
    assert said in machine.run("index", code=1).stderr
    (check,) = (each for each in machine.json("doctor", code=None)["checks"] if each["name"] == "search")
    assert check["state"] == "warn" and said in check["detail"] and "honcho-mcp index" in check["fix"]
    hub.fault = None
    machine.run("index")
    assert state(machine)["state"] == "ready"


def test_a_server_answers_by_words_until_its_own_download_works(machine, hub):
    hub.fault = "refused"
    with machine.serve() as host:
        host.call("honcho_remember", content="Has a beagle")
        eventually(lambda: "403" in host.call("honcho_status"))
        assert "beagle" in host.call("honcho_search", query="beagle")
        hub.fault = None
        eventually(lambda: f"meaning ({DEFAULT_EMBEDDING_MODEL}).\n" in host.call("honcho_status") + "\n")


def test_a_stalled_download_holds_up_neither_calls_nor_the_exit(machine, hub):
    hub.fault = "stalled"
    machine.env["HF_HUB_DOWNLOAD_TIMEOUT"] = "600"
    with machine.serve() as host:
        eventually(lambda: any(how == "GET" and path.endswith(".onnx") for how, path, _ in hub.requests))
        host.call("honcho_remember", content="Has a beagle")
        assert "beagle" in host.call("honcho_search", query="beagle")
    hub.fault = None
    # A download that had outlived its server would still hold the cache's lock.
    machine.run("index", timeout=60)


def test_install_fetches_the_model_but_does_not_fail_for_it(machine, hub):
    machine.run("install", "cursor", "--dry-run")
    assert hub.requests == []
    hub.fault = "refused"
    assert "by words alone for now" in machine.run("install", "cursor").stderr
    hub.fault = None
    assert machine.json("install", "cursor")["errors"] == []
    assert state(machine)["state"] == "ready"


def test_turned_off_it_fetches_nothing(machine, hub):
    machine.configure(semanticSearch=False)
    machine.timings["embedding_poll"] = 0.05
    machine.run("install", "cursor")
    assert "is off" in machine.run("index").stdout
    with machine.serve() as host:
        host.call("honcho_remember", content="Has a beagle")
        time.sleep(1.5)
        assert "semanticSearch is off" in host.call("honcho_status")
    assert hub.requests == []


def test_without_the_runtime_search_goes_by_words(machine, hub):
    with machine.serve(prelude=WITHOUT_RUNTIME) as host:
        host.call("honcho_remember", content="Has a beagle")
        assert "beagle" in host.call("honcho_search", query="beagle")
        assert "beagle" in host.call("honcho_get_context", query="beagle")
        assert "onnxruntime is not installed" in host.call("honcho_status")
    assert hub.requests == []


@pytest.mark.parametrize("library", ["onnxruntime", "tokenizers", "huggingface_hub"])
def test_a_library_that_cannot_load_fails_no_call_and_starts_no_download(machine, hub, tmp_path, library):
    machine.run("index")
    hub.requests.clear()
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / f"{library}.py").write_text("raise ImportError('DLL load failed')")
    env = {"PYTHONPATH": str(tmp_path / "broken")}

    machine.run("remember", "Has a beagle", env=env)
    assert "beagle" in machine.run("search", "beagle", env=env).stdout
    assert "cannot be loaded: DLL load failed" in machine.run("index", env=env, code=1).stderr
    assert hub.requests == []


def test_another_model_is_fetched_by_name_with_what_says_how_to_use_it(machine, hub):
    hub.files["onnx/model.onnx"] = hub.files.pop("onnx/model_quantized.onnx")
    hub.files["1_Pooling/config.json"] = b'{"pooling_mode_cls_token": true}'
    machine.run("remember", "Has a beagle")
    machine.run("index", env={"HF_HUB_CACHE": str(FOLDER.parents[2])})
    machine.run("config", "embeddingModel", "someone/other-model")
    assert machine.json("index") == {"model": "someone/other-model", "embedded": 1}


def test_a_folders_files_say_how_its_model_is_used(folder, model):
    def load(name, settings):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(settings))
        return embedder.Embedder(ModelSource(str(folder)), folder / "onnx" / "model_quantized.onnx")

    assert load("config.json", {}).identity == model.identity
    e5 = load("config.json", {"_name_or_path": "intfloat/e5-small-v2"})
    assert (e5.embed_query("dog") == model.embed_query("query: dog")).all()
    assert (e5.embed(["dog"]) == model.embed(["passage: dog"])).all()
    prompted = load("config_sentence_transformers.json", {"prompts": {"query": "Find: "}})
    assert (prompted.embed_query("dog") == model.embed_query("Find: dog")).all()
    first_token = load("1_Pooling/config.json", {"pooling_mode_cls_token": True})
    assert first_token.embed_query("dog") @ prompted.embed_query("dog") < 0.99
    assert len({each.identity for each in (model, e5, prompted, first_token)}) == 4


def test_a_folder_without_a_working_model_is_explained(machine, hub, folder):
    machine.run("config", "embeddingModel", folder)
    (folder / "onnx" / "model_quantized.onnx").write_bytes(b"not a model")
    done = machine.run("index", code=1)
    assert "cannot be loaded" in done.stderr and done.stdout == ""
    shutil.rmtree(folder)
    assert "needs tokenizer.json" in machine.run("status").stdout
    assert "full path" in machine.run("config", "embeddingModel", "../model", code=1).stderr
    assert hub.requests == []


def test_neither_a_project_nor_a_tool_chooses_the_model(machine, hub):
    project = machine.home / "project"
    project.mkdir()
    (project / ".honcho-memory.json").write_text('{"embeddingModel": "someone/else", "saveToolUse": true}')
    machine.run("trust", project, input="y\n")
    assert machine.json("status", "--project", project)["semantic_search"]["model"] == DEFAULT_EMBEDDING_MODEL
    with machine.serve() as host:
        assert "honcho-mcp config" in host.error(
            "honcho_set_config", key="embeddingModel", value="someone/else"
        )
    assert machine.json("status")["approvals"] == 0
    assert not any("someone" in path for _, path, _ in hub.requests)


def test_the_download_trusts_the_authority_that_other_connections_do(machine, hub, tmp_path):
    authority = Authority(tmp_path / "company")
    with authority.in_front_of(hub.url) as machine.env["HF_ENDPOINT"]:
        machine.run("index", code=1)
        assert hub.requests == []
        machine.run("index", env={"SSL_CERT_FILE": str(authority.file)})
    assert state(machine)["state"] == "ready"
