import asyncio
import os

import psutil

import judge


def test_plain_calls_leave_no_connection_open(calibrated):
    grader = judge.Judge.load("example")
    port = int(calibrated.url.rsplit(":", 1)[1].removesuffix("/v1"))

    def left_open(word):
        run = {"input": "How many?", "reference": "3", "output": f"I count 3 {word}."}
        assert grader.grade([run]).totals.model_calls == 1
        own = (each for each in psutil.net_connections() if each.pid == os.getpid())
        return [each for each in own if each.raddr and each.raddr.port == port]

    async def in_a_notebook():
        return left_open("geese")

    assert left_open("hens") == asyncio.run(in_a_notebook()) == left_open("ducks") == []
