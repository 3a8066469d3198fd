import http.client
import json
import os
import shutil
import signal
import socket
import sys
import sysconfig
import threading
import time
from contextlib import closing
from multiprocessing.context import SpawnProcess

import psutil
import pytest

from tests.web.launch import serving
from thusly.web.allowance import Allowance
from thusly.web.pool import Pool
from thusly.worlds.wumpus import agent_rules, physics_rules


def ask(client, text, goal, job="ask", **options):
    question = {"files": [{"name": "test.pl", "text": text}], "goal": goal}
    return client.post(f"/api/rules/{job}", json=question, **options).json()


def start_loop(workbench):
    """A connection on which an endless question has been sent."""
    question = {"files": [{"name": "test.pl", "text": "loop :- loop."}], "goal": "loop"}
    connection = http.client.HTTPConnection("127.0.0.1", workbench.port, timeout=60)
    headers = {"Content-Type": "application/json"}
    connection.request("POST", "/api/rules/ask", json.dumps(question).encode(), headers)
    return closing(connection)


def save_city(pool, *, is_abandoned=False):
    abandoned = threading.Event()
    if is_abandoned:
        abandoned.set()
    return json.loads(pool.run("city/save", b"{}", abandoned).body)


def message(reply):
    return reply["problems"][0]["message"]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "foreign.example"},
        {"Host": "localhost.foreign.example"},
        {"Host": "foreign.example", "Origin": "http://foreign.example"},
        {"Origin": "http://foreign.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(client, headers):
    assert client.get("/api/catalogue", headers=headers).status_code == 403
    assert client.post("/api/city/save", json={}, headers=headers).status_code == 403


def test_it_listens_on_loopback_alone_and_sets_a_strict_policy(workbench, client):
    sockets = workbench.processes()[0].net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
    policy = client.get("/", headers={"Host": "localhost:1234"}).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_an_oversized_request_is_refused_with_or_without_its_length(client):
    headers = {"Content-Type": "application/json"}
    for content in (b" " * 3_000_000, (b" " * 100_000 for _ in range(30))):
        reply = client.post("/api/rules/check", content=content, headers=headers)
        assert reply.status_code == 413
        assert "limit of 2 MB" in message(reply.json())


@pytest.mark.parametrize(
    ("job", "body", "code"),
    [
        ("rules/ask", b"{", 400),
        ("rules/ask", b"[" * 100_000, 400),
        ("rules/ask", b'{"files": [1]}', 400),
        ("city/save", b'{"closed": [[0, 0, "up"]]}', 400),
        ("city/load", b'{"name": "a", "data": "?"}', 400),
        ("nothing", b"{}", 404),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_request_gets_a_message(client, job, body, code):
    reply = client.post(f"/api/{job}", content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json()["status"]) == (code, "error")


def test_a_form_cannot_post(client):
    assert client.post("/api/city/save", data={"a": "b"}).status_code == 415


def test_rules_get_no_file_access(client, tmp_path):
    kept, new = tmp_path / "kept.pl", tmp_path / "new.txt"
    kept.write_text("kept(1).")
    for text, goal in [
        ("", f"open('{new.as_posix()}', write, _)"),
        ("", f"open('{kept.as_posix()}', read, _)"),
        ("", f"consult('{kept.as_posix()}')"),
        (f":- consult('{kept.as_posix()}').", "kept(X)"),
    ]:
        assert "cannot use files" in ask(client, text, goal)["problems"][0]["hint"]

    programs = {each["id"]: each for each in client.get("/api/catalogue").json()["programs"]}
    [rules] = programs["world:knight.rules"]["files"]
    rules["text"] += f":- initialization(open('{new.as_posix()}', write, _))."
    reply = client.post(
        "/api/knight/journey", json={"rules": rules, "size": 3, "start": 1, "goal": 2}
    )
    assert "cannot use files" in reply.json()["problems"][0]["hint"]
    assert not new.exists()


def test_endless_answers_and_output_are_cut_short(client):
    reply = ask(client, "", "between(1, inf, X), tab(1000)")
    assert (len(reply["answers"]["items"]), reply["answers"]["more"]) == (200, True)
    assert len(reply["output"]) < 51_000


def test_a_program_reads_its_input_and_may_halt(client):
    files = [{"name": "a.pl", "text": "main :- read(X), write(X), halt."}]
    reply = client.post("/api/rules/ask", json={"files": files, "goal": "main", "input": "hi."})
    assert (reply.json()["status"], reply.json()["output"]) == ("halted", "hi")


def test_an_answer_with_an_unbound_variable_has_a_proof(client):
    question = {"files": [{"name": "a.pl", "text": "p(1, a).\np(2, f(_))."}], "goal": "p(N, X)"}
    [step] = client.post("/api/rules/why", json={**question, "answer": 1}).json()["steps"]
    assert (step["holds"], step["line"]) == (True, 2)


def test_every_program_on_offer_is_free_of_mistakes(client):
    programs = client.get("/api/catalogue").json()["programs"]
    assert {"jugs.rules", "loans/loans.rules"} < {program["title"] for program in programs}
    for program in programs:
        assert client.post("/api/rules/check", json=program).json()["problems"] == []
        if program["verb"] == "run":
            assert client.post("/api/rules/run", json=program).json()["actions"]["items"]
        elif program["verb"] == "plan":
            reply = client.post("/api/rules/plan", json=program).json()
            assert reply.get("outcome") == "found", reply
        elif program["verb"] == "ask" and program["group"] == "Examples":
            assert program["goal"], program["title"]


def test_loading_pddl_says_how_to_open_it(client):
    uploads = [{"name": "Domain.PDDL", "data": ""}]
    reply = client.post("/api/rules/open", json={"uploads": uploads}).json()
    assert "choose both files" in reply["problems"][0]["hint"]


def test_the_quick_verdicts_beside_a_click_are_those_of_the_whole_cave(client):
    rules = {"agent": agent_rules(), "physics": physics_rules()}
    cave = {role: {"name": each.name, "text": each.text} for role, each in rules.items()}
    cave |= {"width": 5, "height": 3, "percepts": [[2, 1, "breeze"], [1, 2, "stench"]]}
    near = client.post("/api/wumpus/square", json={**cave, "square": [2, 1]}).json()["near"]
    danger = client.post("/api/wumpus/verdicts", json=cave).json()["danger"]
    assert near == [[0, "safe"], [2, "deadly"], [6, "safe"]]
    assert near == [[index, danger[index]] for index, _ in near]


def test_time_is_limited():
    with serving("--timeout", 1.5) as workbench, workbench.client() as client:
        assert "timeout of 1.5 s" in message(ask(client, "loop :- loop.", "loop"))
        assert client.post("/api/city/save", json={}).json()["status"] == "complete"


def test_memory_is_limited():
    with serving("--timeout", 600, "--memory", 150) as workbench, workbench.client() as client:
        grown = ask(client, "grow(A) :- atom_concat(A, A, B), grow(B).", "grow(a)")
        assert "memory" in message(grown)
        assert ask(client, "a(2).", "a(X)")["answers"]["items"] == ["X = 2"]


def test_a_worker_that_cannot_stop_itself_is_ended():
    with Pool(Allowance(seconds=0.1, megabytes=500)) as pool:
        assert save_city(pool)["status"] == "complete"
        worker = psutil.Process(pool._idle[-1]._process.pid)
        worker.suspend()
        assert message(save_city(pool)) == "stopped at the timeout of 0.1 s"
        assert has_ended(worker)
        assert save_city(pool)["status"] == "complete"


def test_a_request_dropped_while_its_worker_starts_does_not_end_that_worker():
    with Pool(Allowance(seconds=60, megabytes=500)) as pool:
        worker = psutil.Process(pool._idle[-1]._process.pid)
        worker.suspend()
        assert message(save_city(pool, is_abandoned=True)) == "the work was stopped"
        assert not has_ended(worker)
        worker.resume()
        assert save_city(pool)["status"] == "complete"


def test_a_system_that_refuses_a_new_process_gets_a_message(monkeypatch):
    def refuse(_):
        raise OSError(12, "Cannot allocate memory")

    with Pool(Allowance(seconds=60, megabytes=500)) as pool:
        for worker in pool._idle:
            worker.end()
        with monkeypatch.context() as patch:
            patch.setattr(SpawnProcess, "start", refuse)
            assert "Cannot allocate memory" in message(save_city(pool))
        assert save_city(pool)["status"] == "complete"


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_a_worker_that_is_starting_takes_no_notice_of_ctrl_c():
    with Pool(Allowance(seconds=60, megabytes=500)) as pool:
        process = pool._idle[-1]._process
        os.kill(process.pid, signal.SIGINT)
        assert save_city(pool)["status"] == "complete"
        assert process.is_alive()


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_other_requests_go_on_a_dropped_one_ends_its_worker_and_ctrl_c_ends_them_all():
    with serving("--timeout", 600) as workbench, workbench.client() as client:
        ask(client, "", "true")
        before = workbench.processes()
        with start_loop(workbench):
            assert ask(client, "a(1).", "a(X)")["answers"]["items"] == ["X = 1"]
        eventually(lambda: any(map(has_ended, before)))

        with start_loop(workbench) as looping:
            ask(client, "", "true")  # By its reply, the server has read the earlier request.
            processes = workbench.processes()
            workbench.process.send_signal(signal.SIGINT)
            assert message(json.load(looping.getresponse())) == "the work was stopped"
        assert workbench.process.communicate(timeout=60)[1] == "Interrupted.\n"
        eventually(lambda: all(map(has_ended, processes)))


def test_python_files_in_the_folder_do_not_stand_in_for_the_standard_library(tmp_path):
    for name in ("random", "signal"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('homework')")
    script = shutil.which("thusly", path=sysconfig.get_path("scripts"))
    with serving(program=[script], cwd=tmp_path) as workbench, workbench.client() as client:
        assert ask(client, "a(1).", "a(X)")["answers"]["items"] == ["X = 1"]


def test_a_taken_port_gets_one_line(thusly_cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = thusly_cli("serve", "--no-browser", "--port", taken.getsockname()[1])
    [line] = result.err.splitlines()
    assert result.status == 2
    assert "is taken: give another with --port" in line


def test_a_missing_extra_gets_one_line(thusly_cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    result = thusly_cli("serve")
    [line] = result.err.splitlines()
    assert result.status == 2
    assert "pip install starlette uvicorn psutil" in line


def test_a_missing_file_is_reported_before_serving(thusly_cli, tmp_path):
    result = thusly_cli("serve", "--no-browser", tmp_path / "absent.rules")
    assert (result.status, "cannot read" in result.err) == (2, True)
