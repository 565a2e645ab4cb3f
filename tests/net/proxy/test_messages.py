import h11
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netguard.net.proxy import messages
from netguard.net.proxy.reading import Incomplete, Malformed

FIELDS = [
    *(b"Content-Length: 3", b"content-length:3 ", b"Content-Length: 3, 3", b"Content-Length: 0", b"Content-Length: +3"),
    *(b"Transfer-Encoding: chunked", b"Transfer-Encoding: Chunked\t", b"Transfer-Encoding: gzip, chunked"),
    *(b"Transfer-Encoding : chunked", b" folded", b"A: b\rContent-Length: 3", b"A:", b"A: \xff", b"A: \0", b": b"),
]
BODIES = [
    *(b"", b"abc", b"3\r\nabc\r\n0\r\n\r\n", b"1;x=y\r\na\r\n02\r\nbc\r\n0\r\nA: b\r\n\r\n", b"3\nabc\n0\n\n"),
    *(b"3\r\nabcd\r\n0\r\n\r\n", b"0x3\r\nabc\r\n0\r\n\r\n", b"1;\nx\r\na\r\n0\r\n\r\n", b"-1\r\n"),
]


def read(data, step):
    """The request's fields, its payload and what follows, with the body given `step` bytes at a time."""
    request, end = messages.read_request(data)
    body, payload, rest = messages.request_body(request), b"", b""
    for at in range(end, len(data), step):
        part, after = (b"", data[at : at + step]) if body.is_done else body.take(data[at : at + step])
        payload, rest = payload + part, rest + after
    if not body.is_done:
        raise Incomplete
    return request, payload, rest


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(FIELDS), max_size=2), st.sampled_from(BODIES), st.integers(1, 40))
def test_whatever_is_accepted_h11_reads_alike(fields, body, step):
    data = b"\r\n".join([b"POST /a HTTP/1.1", b"Host: a", *fields, b"", body]) + b"next"
    try:
        request, payload, rest = read(data, step)
    except (Incomplete, Malformed):
        return
    theirs = h11.Connection(h11.SERVER)
    theirs.receive_data(data)
    head, *parts = iter(theirs.next_event, h11.PAUSED if rest else h11.NEED_DATA)
    assert {name.decode() for name, _ in head.headers} == set(request.headers)
    assert (b"".join(part.data for part in parts[:-1]), theirs.trailing_data[0]) == (payload, rest)


def test_a_chunked_body_is_read_at_any_split():
    data = b"PUT / HTTP/1.1\nTransfer-Encoding: chunked\n\n" + BODIES[3] + b"next"
    assert {read(data, step)[1:] for step in range(1, 40)} == {(b"abc", b"next")}


@pytest.mark.parametrize("start", [b"1;", b"0\r\n"])
def test_a_chunk_line_or_trailers_without_end_are_refused(start):
    with pytest.raises(Malformed, match="limit"):
        messages.ChunkedBody().take(start + (b"A: b\r\n" if b"\n" in start else b"x") * 70_000)


@pytest.mark.parametrize(
    ("head", "method", "length"),
    [
        (b"HTTP/1.1 200\nContent-Length: 5\nContent-Length: 5\nA: b\n\tfolded", "GET", 5),
        (b"HTTP/1.1 200 OK\nContent-Length: 5", "HEAD", 0),
        (b"HTTP/1.1 304 Same\nTransfer-Encoding: chunked", "GET", 0),
        (b"HTTP/1.0 200 OK", "GET", None),
    ],
)
def test_where_a_response_ends(head, method, length):
    assert messages.response_body(messages.read_response(head + b"\n\n")[0], method).length == length
