"""llama.cpp and Ollama, run by `.ci/real-servers`. The model passes only the easiest task."""

import os
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from urllib.request import urlopen

import pytest

import judge
from tests.support.calibrating import answers, write

# Left to itself, this model reasons until it runs out of tokens.
SHORT_REPLY = {
    "type": "object",
    "properties": {
        "reasoning": {"type": "string", "maxLength": 20},
        "verdict": {"type": "string", "enum": ["pass", "fail"]},
    },
    "required": ["reasoning", "verdict"],
}
PARAMS = {
    "max_tokens": 64,
    "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": SHORT_REPLY}},
}
LABELS = answers(2) + answers(1, 900, input="Who keeps it? " * 1500)  # the last is too long

CITIES = ("Oslo", "Lima")
CITY_RUBRIC = """
kind: category
question: Which city does the output name?
sees: [output]
categories: {Oslo: It names Oslo., Lima: It names Lima.}
"""
CITY_ALONE = {
    "type": "object",
    "properties": {"verdict": {"type": "string", "enum": list(CITIES)}},
    "required": ["verdict"],
}


def flights(numbers):
    cities = ((n, CITIES[n % 2]) for n in numbers)
    return [
        {"id": f"flight-{n}", "output": f"Flight {n} goes to {city}. The answer is {city}."}
        for n, city in cities
    ]


def calibrated_on_cities(home, model, url, **params):
    (home / "cities.yaml").write_text(CITY_RUBRIC)
    reply = {"type": "json_schema", "json_schema": {"name": "a", "schema": CITY_ALONE}}
    params |= {"max_tokens": 32, "response_format": reply}
    make = partial(judge.Judge, "cities.yaml", model, api_base=url, concurrency=1, params=params)
    labels = [
        each | {"label": CITIES[n % 2], "origin": "mechanical"}
        for n, each in enumerate(flights(range(60)))
    ]
    assert make().calibrate(labels, progress=False).status == "pass"
    return make


def outcomes(grader, first):
    """Grade four flights that no call has seen, and a run that is too long."""
    runs = [*flights(range(first, first + 4)), {"id": "long", "output": "To Oslo. " * 1500}]
    scores = grader.grade(runs, progress=False)
    assert scores.totals.model_calls == 5 and judge.verify(scores.path).verified
    return [score.verdict or score.error.kind for score in scores]


def wait_for(condition):
    for _ in range(1200):
        with suppress(OSError):
            if condition():
                return
        time.sleep(0.1)
    pytest.fail("The server did not get there in two minutes.")


class Server:
    def __init__(self, program):
        self.model, self.program = os.environ.get("JUDGE_TEST_GGUF"), shutil.which(program)
        if not self.model or not self.program:
            pytest.skip(f"needs {program} and a model: run .ci/real-servers")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = str(free.getsockname()[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self, *arguments, ready_at, environment=None):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([self.program, *arguments], env=environment, **quiet)
        wait_for(lambda: urlopen(self.url + ready_at).read())

    def start_llama(self):
        address = ("--host", "127.0.0.1", "--port", self.port)
        model = ("-m", self.model, "--alias", "small", "-c", "2048", "-np", "1", "-t", "1")
        self.start(*address, *model, "--offline", ready_at="/health")

    def restart_llama_during_a_call(self):
        wait_for(lambda: b'"is_processing":true' in urlopen(f"{self.url}/slots").read())
        self.process.kill()
        self.process.wait()
        self.start_llama()


@pytest.fixture
def llama():
    server = Server("llama-server")
    server.start_llama()
    yield server
    server.process.kill()
    server.process.wait()


@pytest.fixture
def ollama(tmp_path):
    server = Server("ollama")
    environment = os.environ | {
        "HOME": str(tmp_path),
        "OLLAMA_HOST": f"127.0.0.1:{server.port}",
        "OLLAMA_NO_CLOUD": "1",
    }

    def create(modelfile=""):
        (tmp_path / "Modelfile").write_text(f"FROM {server.model}\n{modelfile}")
        command = [server.program, "create", "small", "-f", tmp_path / "Modelfile"]
        subprocess.run(command, env=environment, check=True, capture_output=True)

    server.create = create
    server.start("serve", ready_at="/api/tags", environment=environment)
    yield server
    server.process.terminate()  # it then ends the process that runs the model
    server.process.wait()


def calibrate(home, model, url, labels, **settings):
    home.mkdir(exist_ok=True)
    grader = judge.Judge("equivalence", model, api_base=url, home=home, concurrency=1, **settings)
    write(home / "labels.jsonl", labels)
    return grader, grader.calibrate(home / "labels.jsonl", progress=False)


def errors(record):
    """For each item, the kinds of error that its calls ended in."""
    return [{each.error for each in item.observations} for item in record.items]


def test_both_paths_get_the_same_verdicts_and_errors_from_llama_cpp(llama, home, monkeypatch):
    records = {}
    for client in ("auto", "litellm"):
        monkeypatch.setenv("JUDGE_HTTP_CLIENT", client)
        grader, records[client] = calibrate(
            home / client, "hosted_vllm/small", f"{llama.url}/v1", LABELS, params=PARAMS
        )
        (check,) = grader.check()
        assert (check.ok, check.server_window) == (True, 2048)
        assert check.client == client.replace("auto", "direct")
        with pytest.raises(judge.GateClosed):
            grader.grade(answers(2, 500), progress=False)

    direct, through_litellm = records.values()
    assert errors(direct) == errors(through_litellm) == [{None}, {None}, {"too_long"}]
    assert direct.items == through_litellm.items
    assert direct.fingerprint == through_litellm.fingerprint


@pytest.mark.parametrize("client", ["auto", "litellm"])
def test_a_restart_of_llama_cpp_costs_no_verdict(llama, home, monkeypatch, client):
    monkeypatch.setenv("JUDGE_HTTP_CLIENT", client)
    with ThreadPoolExecutor() as pool:
        restart = pool.submit(llama.restart_llama_during_a_call)
        _, record = calibrate(
            home, "hosted_vllm/small", f"{llama.url}/v1", answers(2), params=PARAMS
        )

    restart.result()
    assert errors(record) == [{None}, {None}]


def test_one_calibration_on_llama_cpp_grades_through_both_paths(llama, home, monkeypatch):
    make = calibrated_on_cities(home, "hosted_vllm/small", f"{llama.url}/v1")

    for first, client in ((100, "auto"), (200, "litellm")):
        monkeypatch.setenv("JUDGE_HTTP_CLIENT", client)
        with ThreadPoolExecutor() as pool:
            restart = pool.submit(llama.restart_llama_during_a_call)
            assert outcomes(make(), first) == [*CITIES, *CITIES, "too_long"]
        restart.result()


def test_a_calibration_on_ollama_grades_until_the_weights_change(ollama, home):
    ollama.create()
    make = calibrated_on_cities(home, "ollama_chat/small", ollama.url, num_ctx=2048)
    assert outcomes(make(), 100) == [*CITIES, *CITIES, "too_long"]

    ollama.create("SYSTEM Another model under the same tag.")
    with pytest.raises(judge.GateClosed):
        make().grade(flights([300]), progress=False)


def test_ollama_refuses_a_long_prompt_and_its_weights_are_recorded(ollama, home):
    ollama.create()
    params = PARAMS | {"num_ctx": 2048}
    grader, record = calibrate(home, "ollama_chat/small", ollama.url, LABELS, params=params)
    ollama.create("SYSTEM Another model under the same tag.")
    time.sleep(1)  # for which a digest is kept
    (check,) = grader.check()

    ((version,),) = record.served_models.values()
    assert errors(record) == [{None}, {None}, {"too_long"}]
    assert version.startswith("small:latest@") and check.served_model.startswith("small:latest@")
    assert check.served_model != version
