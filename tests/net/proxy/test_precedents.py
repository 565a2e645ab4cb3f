"""A connection like an earlier one takes a shorter way, which must end where the long one would."""

import datetime
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.lab import servers, until
from tests.lab.clients import connect, hello, status, tunnel
from tests.lab.servers import read_all
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]


def after_a_few(lab, policy="a.example.com", mode="enforce"):
    """A proxy that has let three connections through, their target and their server."""
    server = lab.serve(servers.echo)
    if policy:
        lab.policy(policy, mode=mode)
    proxy, target = lab.proxy(), f"a.example.com:{server.port}"
    assert [status(lab, proxy, target) for _ in range(3)] == [200] * 3
    return proxy, target, server


def test_each_of_many_at_once_has_its_own_two_records(lab):
    proxy, target, _ = after_a_few(lab)

    def echo(size):
        with tunnel(lab, proxy, target) as client:
            client.sendall(bytes(size))
            client.shutdown(1)
            return len(read_all(client))

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(echo, range(1, 201))) == list(range(1, 201))
    until(lambda: sum(bool(record["traffic"]["bytes_in"]) for record in lab.records("Close")) == 200)
    opened = [record["connection_info"]["uid"] for record in lab.records("Open")]
    sizes = {record["connection_info"]["uid"]: record["traffic"]["bytes_in"] for record in lab.records("Close")}
    assert len(set(opened)) == 203 and sorted(sizes[uid] for uid in opened[3:]) == list(range(1, 201))
    assert lab.call(NETGUARD, "verify").returncode == 0


def test_a_grant_that_is_taken_back_lets_no_more_through(lab):
    lab.policy()
    assert lab.call(NETGUARD, "allow", "a.example.com", "--for", "1h").returncode == 0
    proxy, target, _ = after_a_few(lab, policy=None)
    assert lab.call(NETGUARD, "remove", "a.example.com").returncode == 0
    assert status(lab, proxy, target) == 403


def test_an_entry_that_expires_lets_no_more_through(lab):
    proxy, target, _ = after_a_few(lab)
    soon = int(time.time()) + 3
    end = datetime.datetime.fromtimestamp(soon, datetime.UTC)
    lab.policy({"host": "a.example.com", "until": f"{end:%Y-%m-%dT%H:%M:%SZ}"})
    assert [status(lab, proxy, target) for _ in range(3)] == [200] * 3
    time.sleep(soon + 0.01 - time.time())
    assert status(lab, proxy, target) == 403


@pytest.mark.parametrize(("mode", "answer"), [("enforce", 403), ("audit", 200)])
def test_the_mode_applies_once_the_log_cannot_be_written(lab, mode, answer):
    proxy, target, _ = after_a_few(lab, mode=mode)
    until(lambda: len(lab.records("Close")) == 3)
    spool = lab.state / "decisions.ocsf.jsonl"
    spool.unlink()
    spool.mkdir()
    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(lambda _: status(lab, proxy, target), range(64))) == {answer}
    assert "cannot " in proxy.stderr.readline()


def test_the_name_in_the_first_message_is_still_decided(lab):
    proxy, target, _ = after_a_few(lab)
    client, _ = connect(lab, proxy, target)
    client.sendall(hello("b.example.com"))
    with pytest.raises(ConnectionResetError):
        client.recv(1)
    assert lab.records("Refuse")[0]["dst_endpoint"]["hostname"] == "b.example.com"
