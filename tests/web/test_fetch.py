import asyncio
import gzip
import threading
import tracemalloc
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netguard import EgressDenied
from netguard.web.client import Reply
from netguard.web.results import Code, WebError, WebRefused
from tests.net.mocks import Resolver, decisions, page, raw, redirect, tunnel
from tests.support import records

both_modes = pytest.mark.parametrize("mode", ["audit", "enforce"])
TEXT = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"


def policy(mode="enforce", allow="'*.site.example'", **fetch):
    """Opens 127.0.0.1 and no other loopback address."""
    return f"mode: {mode}\nallow: [{allow}]\nallowPrivateAddresses: [127.0.0.1/32]\nfetch: {fetch}\n"


def at(server, path="/", name="www", scheme="http"):
    return f"{scheme}://{name}.site.example:{server.port}{path}"


def test_an_edit_to_the_settings_holds_for_the_next_fetch(web_with, site, home):
    url, web = at(site({"/": page("abcdef")})), web_with(policy())
    assert web.fetch(url).content == "abcdef"
    (home / "policy.yaml").write_text(policy(enabled=False))
    assert "switches fetch off" in str(failure(web, url))
    (home / "policy.yaml").write_text("alow: []")
    assert "does not load" in str(failure(web, url))
    (home / "policy.yaml").write_text(policy(maxBodyChars=3))
    assert web.fetch(url).content == "abc"


def failure(web, url):
    with pytest.raises(WebError) as caught:
        web.fetch(url)
    return caught.value


def test_a_page_comes_in_dshs_shape_with_one_record(site, web_with, home):
    server = site({"/a%20b": page("<p>é</p>", kind="text/html", Set_Cookie="id=1")})
    web = web_with(policy(userAgent="acme/1"))
    result = web.fetch(at(server, "/x/../a b?token=s3cret#part"), session="s1")
    assert result.to_dict() == {
        "url": at(server, "/a%20b?token=s3cret#part"),
        "statusCode": 200,
        "body": {"kind": "html", "content": "<p>é</p>"},
        "truncated": False,
    }
    [record] = records(home)
    assert (record["dst_endpoint"]["ip"], record["actor"]["session"]["uid"]) == ("127.0.0.1", "s1")
    assert "s3cret" not in str(record)
    web.fetch(at(server, "/a b"))
    assert server.seen[0].path == "/a%20b?token=s3cret"
    assert set(server.seen[1].headers) == {"host", "user-agent", "accept", "accept-encoding"}
    assert server.seen[1].headers["host"] == f"www.site.example:{server.port}"
    assert server.seen[1].headers["user-agent"] == "acme/1"


@pytest.mark.parametrize(("status", "kind"), [(404, "text/html"), (404, None), (204, None), (500, "text/plain")])
def test_any_status_is_a_result(site, web_with, status, kind):
    server = site({"/": page("" if status == 204 else "sorry", status, kind)})
    assert web_with(policy()).fetch(at(server)).status_code == status


@both_modes
@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("file:///etc/passwd", "scheme"),
        ("ftp://www.site.example/", "scheme"),
        ("http://me:hunter2@www.site.example/", "credentials"),
        ("www.site.example", "invalid-url"),
        ("", "invalid-url"),
        ("http://www.site.example/\udcff", "invalid-url"),
        ("http://www.site.example/" + "a" * 2048, "url-length"),
    ],
    ids=range(7),
)
def test_a_bad_url_is_refused_and_recorded(web_with, home, mode, url, reason):
    resolver = Resolver()
    error = failure(web_with(policy(mode), resolver), url)
    assert isinstance(error, EgressDenied)
    assert "hunter2" not in str(error)
    assert [found[1:] for found in decisions(home)] == [("Blocked", f"blocked-by-{reason}")]
    assert resolver.asked == []


@both_modes
def test_a_name_that_resolves_to_an_unopened_address(site, web_with, mode):
    server, resolver = site(), Resolver()
    error = failure(web_with(f"{{mode: {mode}, allow: ['*.site.example']}}", resolver), at(server))
    assert (error.code, server.connections, resolver.asked) == (Code.BLOCKED_URL, 0, ["www.site.example"])


@both_modes
def test_rebinding(site, web_with, mode):
    good = site({"/": page("good", Connection="close")})
    forbidden = site({"/": page("secret")}, address="127.0.0.2", port=good.port)
    resolver = Resolver(["127.0.0.1"], ["127.0.0.2"])
    web = web_with(policy(mode), resolver)
    assert (web.fetch(at(good)).content, len(resolver.asked)) == ("good", 1)
    assert "127.0.0.2" in str(failure(web, at(good)))
    assert forbidden.connections == 0


@both_modes
def test_mixed_answers(site, web_with, mode):
    server = site()
    assert failure(web_with(policy(mode), Resolver(["127.0.0.1", "127.0.0.2"])), at(server)).code is Code.BLOCKED_URL
    assert server.connections == 0


def test_the_next_address_is_tried(site, web_with):
    server = site({"/": page()})
    web = web_with(policy().replace("/32", "/32, 127.0.0.3"), Resolver(["127.0.0.3", "127.0.0.1"]))
    assert web.fetch(at(server)).content == "hello"


def test_a_name_without_addresses_is_recorded_as_failed(web_with, home):
    assert failure(web_with(policy(), Resolver([])), "http://www.site.example/").code is Code.DNS_FAILED
    assert [record["activity_name"] for record in records(home)] == ["Open", "Fail"]


def test_a_resolver_that_hangs_is_within_the_timeout(web_with):
    release = threading.Event()
    web = web_with(policy(timeoutMs=100), lambda _: release.wait(30) and [])
    assert failure(web, "http://www.site.example/").code is Code.TIMEOUT
    release.set()


def test_a_kept_connection_skips_no_decision(site, web_with, home, tmp_path):
    server = site({"/docs/a": page(), "/docs/b": page()})
    web = web_with(policy(allow="www.site.example/docs"))
    web.fetch(at(server, "/docs/a"))
    web.fetch(at(server, "/docs/b"))
    (tmp_path / ".netguard.yml").write_text("v: 1\naddDeny: [127.0.0.1]")
    with pytest.raises(WebRefused, match=r"deny:127\.0\.0\.1"):
        web.fetch(at(server, "/docs/a"), cwd=tmp_path)
    assert failure(web, at(server, "/admin")).code is Code.BLOCKED_URL
    assert (server.connections, len(server.seen)) == (1, 2)
    assert [found[1] for found in decisions(home)] == ["Allowed", "Allowed", "Blocked", "Blocked"]


def test_a_kept_connection_that_the_server_drops_is_replaced(site, web_with, home):
    replies = iter([page("one"), raw(b""), page("two")])
    server = site({"/": lambda handler: next(replies)(handler)})
    web = web_with(policy())
    assert [web.fetch(at(server)).content for _ in range(2)] == ["one", "two"]
    assert len(decisions(home)) == 2


def test_nothing_is_fetched_in_enforce_mode_if_it_cannot_be_recorded(site, web_with, tmp_path):
    server = site()
    error = failure(web_with(f"{policy()}spoolPath: {tmp_path}"), at(server))
    assert "cannot be recorded" in str(error)
    assert server.connections == 0


def test_each_redirect_is_a_decision(site, web_with, home):
    server = site({"/": redirect("next", 301), "/next": redirect("/é".encode().decode("latin-1")), "/%C3%A9": page()})
    assert web_with(policy()).fetch(at(server)).url == at(server, "/%C3%A9")
    assert len(decisions(home)) == 3


def test_a_redirect_keeps_the_bytes_of_a_location_that_is_not_utf_8(site, web_with):
    server = site({"/": redirect("/é"), "/%E9": page()})
    assert web_with(policy()).fetch(at(server)).url == at(server, "/%E9")


def test_a_redirect_cannot_leave_a_granted_path(site, web_with):
    server = site({"/docs": redirect("/admin")})
    assert failure(web_with(policy(allow="www.site.example/docs")), at(server, "/docs")).code is Code.REDIRECT_BLOCKED
    assert len(server.seen) == 1


@both_modes
@pytest.mark.parametrize("follow", [False, True])
def test_a_redirect_to_an_unopened_port(site, web_with, home, mode, follow):
    forbidden = site()
    first = site({"/": redirect(forbidden.url)})
    web = web_with(f"{{mode: {mode}, allow: ['{first.target}'], fetch: {{followCrossOrigin: {follow}}}}}")
    error = failure(web, first.url)
    assert (error.code, forbidden.connections) == (Code.REDIRECT_BLOCKED, 0)
    assert forbidden.target in str(error)
    assert [found[1] for found in decisions(home)] == ["Allowed", "Blocked"]


def test_a_redirect_to_an_unlisted_host_names_it_and_is_not_looked_up(site, web_with, home):
    server, resolver = site({"/": redirect("http://files.example/x?sig=s3cret")}), Resolver()
    message = str(failure(web_with(policy(), resolver), at(server)))
    assert "netguard allow files.example" in message
    assert "s3cret" not in message
    assert decisions(home)[1] == ("files.example", "Blocked", "blocked-by-allowlist")
    assert resolver.asked == ["www.site.example"]


@both_modes
def test_another_allowed_origin_is_followed_only_on_request(site, web_with, home, mode):
    other = site({"/": page("there")})
    first = site({"/": redirect(at(other, name="cdn"))})
    assert at(other, name="cdn") in str(failure(web_with(policy(mode)), at(first)))
    assert (other.connections, decisions(home)[1]) == (0, ("cdn.site.example", "Blocked", "blocked-by-redirect"))
    assert web_with(policy(mode, followCrossOrigin=True)).fetch(at(first)).content == "there"


@pytest.mark.parametrize(
    "location", ["file:///etc/passwd", "http://a:b@www.site.example/", "http://[", "/" + "a" * 3000]
)
def test_a_redirect_to_a_bad_url(site, web_with, location):
    server = site({"/": redirect(location)})
    assert failure(web_with(policy("audit", followCrossOrigin=True)), at(server)).code is Code.REDIRECT_BLOCKED


def test_a_redirect_loop_ends(site, web_with):
    server = site({"/": redirect("/")})
    assert "more than 2 redirects" in str(failure(web_with(policy(maxRedirects=2)), at(server)))
    assert len(server.seen) == 3


@both_modes
def test_a_compression_bomb_is_cut_without_being_inflated(site, web_with, mode):
    server = site({"/": page(gzip.compress(b"a" * 10_000_000) * 50, Content_Encoding="gzip")})
    web = web_with(policy(mode, maxResponseBytes=1_000_000, maxBodyChars=10_000_000))
    tracemalloc.start()
    result = web.fetch(at(server))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(result.content), result.truncated) == (1_000_000, True)
    assert peak < 6_000_000


@both_modes
@pytest.mark.parametrize(
    ("reply", "length"),
    [
        (raw(TEXT + b"\r\n", b"a" * 4096), 50_000),
        (raw(TEXT + b"Transfer-Encoding: chunked\r\n\r\n", b"400\r\n%s\r\n" % (b"a" * 1024)), 50_000),
        (raw(TEXT + b"Content-Encoding: gzip\r\n\r\n", gzip.compress(b"") * 100), 0),
    ],
)
def test_an_endless_body_is_cut(site, web_with, mode, reply, length):
    result = web_with(policy(mode, maxResponseBytes=50_000)).fetch(at(site({"/": reply})))
    assert (len(result.content), result.truncated) == (length, True)


@both_modes
@pytest.mark.parametrize("head", [TEXT + b"\r\n", TEXT + b"X-Slow: "])
def test_a_slow_drip_ends_at_the_total_timeout(site, web_with, mode, head):
    server = site({"/": raw(head, b"a", pause=0.02)})
    assert failure(web_with(policy(mode, timeoutMs=200)), at(server)).code is Code.TIMEOUT


@given(st.binary(max_size=300), st.integers(1, 300), st.integers(1, 50), st.sampled_from(["", "gzip", "deflate"]))
def test_a_body_is_its_first_bytes_however_it_is_split(body, limit, step, coding):
    sent = {
        "": body,
        "gzip": gzip.compress(body[:9]) + gzip.compress(body[9:]),
        "deflate": zlib.compress(body) + b"\n",
    }[coding]
    chunks = [sent[start : start + step] for start in range(0, len(sent), step)]
    assert Reply(200, {"content-encoding": coding}, chunks).read(limit) == (body[:limit], len(body) > limit)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (page("a" * 1001), Code.TOO_LARGE),
        (page("x", kind="image/png"), Code.UNSUPPORTED_CONTENT),
        (page("x\0", kind=None), Code.UNSUPPORTED_CONTENT),
        (page("%PDF-1.7", kind="application/octet-stream"), Code.UNSUPPORTED_CONTENT),
        (page("x", Content_Encoding="br"), Code.UNSUPPORTED_CONTENT),
        (page("not gzip", Content_Encoding="gzip"), Code.FAILED),
        (raw(TEXT + b"Content-Length: 10\r\n\r\nhalf"), Code.FAILED),
        (raw(b"SSH-2.0-x\r\n\r\n"), Code.FAILED),
        (page("x", 403, "text/html", Cf_Mitigated="challenge"), Code.BOT_CHALLENGE),
        (page("", 202, None, X_Amzn_Waf_Action="challenge"), Code.BOT_CHALLENGE),
        (page("<title>Just a moment...</title>", 503, "text/html"), Code.BOT_CHALLENGE),
        (page("<title>Just a moment...</title><script>_cf_chl_opt={}", 200, "text/html"), Code.BOT_CHALLENGE),
        (page("<script src='//ct.captcha-delivery.com/c.js'>", 403, "text/html"), Code.BOT_CHALLENGE),
    ],
)
def test_a_reply_that_is_no_page(site, web_with, reply, code):
    assert failure(web_with(policy(maxResponseBytes=1000)), at(site({"/": reply}))).code is code


@pytest.mark.parametrize(
    ("status", "html"),
    [
        (200, "<title>Bot walls</title>They say 'Just a moment...' and set <code>_cf_chl_opt</code>."),
        (200, "<title>Just a Moment: a poem</title>"),
        (403, "<title>Forbidden</title><script src='/cdn-cgi/challenge-platform/scripts/jsd/main.js'></script>"),
    ],
)
def test_a_page_that_only_resembles_a_challenge(site, web_with, status, html):
    assert web_with(policy()).fetch(at(site({"/": page(html, status, "text/html")}))).content == html


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/problem+json", "“é”".encode()),
        ("application/xml", "“é”".encode("utf-8-sig")),
        ("text/csv", "“é”".encode("utf-16")),
        ('TEXT/Plain; Charset="ISO-8859-1"', "“é”".encode("cp1252")),
        ("text/plain; charset=utf8mb4", "“é”".encode()),
        ("application/javascript", "“é”".encode()),
        ("application/x-yaml", "“é”".encode()),
        (None, "“é”".encode()),
    ],
)
def test_text_is_decoded_as_browsers_do(site, web_with, kind, body):
    result = web_with(policy()).fetch(at(site({"/": page(body, kind=kind)})))
    assert (result.kind, result.content) == ("text", "“é”")


@pytest.mark.parametrize(
    ("kind", "charset", "expected"),
    [("text/html", "cp1251", "html"), (None, "cp1251", "html"), ("application/json", "utf-8", "text")],
)
def test_only_markup_names_its_own_charset(site, web_with, kind, charset, expected):
    text = "<html><meta charset=windows-1251>Привет"
    result = web_with(policy()).fetch(at(site({"/": page(text.encode(charset), kind=kind)})))
    assert (result.kind, result.content) == (expected, text)


@pytest.mark.parametrize(
    ("coding", "body"), [("UTF-8", b"hi"), ("none", b"hi"), ("identity, GZIP", gzip.compress(b"hi", mtime=0))]
)
def test_a_content_encoding_that_is_no_compression_is_passed_over(site, web_with, coding, body):
    assert web_with(policy()).fetch(at(site({"/": page(body, Content_Encoding=coding)}))).content == "hi"


def test_a_move_to_https_on_one_host_is_followed_and_the_way_back_is_not(site, web_with):
    secure = site({"/": page("safe")}, certified="www.site.example")
    plain = site({"/": redirect(at(secure, scheme="https"))})
    secure.routes["/back"] = redirect(at(plain))
    web = web_with(policy(), tls=True)
    assert web.fetch(at(plain)).content == "safe"
    assert failure(web, at(secure, "/back", scheme="https")).code is Code.REDIRECT_BLOCKED
    only_plain = web_with(policy(allow=f"'www.site.example:{plain.port}'"), tls=True)
    assert failure(only_plain, at(plain)).code is Code.REDIRECT_BLOCKED


@pytest.mark.parametrize(("length", "truncated"), [(20_000, False), (20_001, True), (90_000, True)])
def test_the_limit_on_characters(site, web_with, length, truncated):
    result = web_with(policy(maxBodyChars=20_000)).fetch(at(site({"/": page("😀" * length)})))
    assert (result.content, result.truncated) == ("😀" * 20_000, truncated)


def test_markdown_is_made_from_the_whole_page(site, web_with):
    html = (
        f"<script>{'x' * 200_000}</script><form><h1>Title</h1><p><a href='b'>link</a><ul>{'<li>é' * 2000}</ul></form>"
    )
    server = site({"/a/": page(html, kind="text/html")})
    result = web_with(policy()).fetch(at(server, "/a/"), markdown=True)
    assert result.content.startswith(f"# Title\n\n[link]({at(server, '/a/b')})\n\n- é\n- é")
    assert (result.kind, result.truncated, result.content.count("é")) == ("text", False, 2000)


@pytest.mark.parametrize("html", ["<div>x" * 3000, "<blockquote>" * 500 + "<p>x</p>" * 10_000], ids=["deep", "costly"])
def test_a_deeply_nested_page_loses_no_text(site, web_with, html):
    """Some versions of the converter flatten it. Others drop what is deep, and the page then comes as HTML."""
    server = site({"/": page(html, kind="text/html")})
    result = web_with(policy(maxBodyChars=5_000_000)).fetch(at(server), markdown=True)
    assert result.content.count("x") == html.count("x")
    if result.kind == "html":
        assert result.content == html and "Markdown" in result.warnings[0]


def test_a_page_that_cannot_be_converted_in_time_comes_as_html(site, web_with, monkeypatch):
    monkeypatch.setattr("netguard.web.markdown.MAX_SECONDS", 0.001)
    result = web_with(policy()).fetch(at(site({"/": page("<p>x</p>", kind="text/html")})), markdown=True)
    assert (result.kind, result.content) == ("html", "<p>x</p>")
    assert "Markdown" in result.warnings[0]


def test_one_request_too_many_fails_at_once(site, web_with):
    arrived, release = threading.Semaphore(0), threading.Event()
    server = site({"/": lambda handler: (arrived.release(), release.wait(30), page()(handler))})
    web = web_with(policy(maxConcurrentRequests=2))

    async def main():
        running = [asyncio.create_task(web.afetch(at(server))) for _ in range(2)]
        for _ in running:
            assert await asyncio.to_thread(arrived.acquire, timeout=30)
        assert failure(web, at(server)).code is Code.TOO_MANY
        release.set()
        return [result.content for result in await asyncio.gather(*running)]

    assert asyncio.run(main()) == ["hello", "hello"]
    assert web.fetch(at(server)).content == "hello"


def test_tls_names_the_host_and_not_the_address(site, web_with):
    server = site({"/": page()}, certified="www.site.example")
    assert web_with(policy(), tls=True).fetch(at(server, scheme="https")).content == "hello"
    assert server.server_names == ["www.site.example"]


@both_modes
@pytest.mark.parametrize(
    ("certified", "trusted"), [("other.example", True), ("127.0.0.1", True), ("*.site.example", False)]
)
def test_a_bad_certificate(site, web_with, mode, certified, trusted):
    server = site({"/": page()}, certified=certified)
    assert "certificate is not trusted" in str(failure(web_with(policy(mode), tls=trusted), at(server, scheme="https")))
    assert server.seen == []


def test_through_a_company_proxy(site, web_with, home):
    secure = site({"/": page("tunnelled")}, certified="www.site.example")
    proxy = site({"www.site.example:443": tunnel(secure.port), "http://www.site.example/": page("forwarded")})
    resolver = Resolver()
    web = web_with(f"{policy()}upstreamProxy: http://me:hunter2@{proxy.target}", resolver, tls=True)
    assert web.fetch("https://www.site.example/").content == "tunnelled"
    assert web.fetch("http://www.site.example/").content == "forwarded"
    assert failure(web, "http://denied.example/").code is Code.BLOCKED_URL
    assert [seen.headers["proxy-authorization"] for seen in proxy.seen] == ["Basic bWU6aHVudGVyMg=="] * 2
    assert "proxy-authorization" not in secure.seen[0].headers
    assert resolver.asked == []
    assert "hunter2" not in str(records(home))


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_company_proxy_that_wants_a_password(site, web_with, scheme):
    proxy = site({"www.site.example:443": page("", 407), "http://www.site.example/": page("", 407)})
    web = web_with(policy(), env={f"{scheme}_proxy": proxy.url})
    assert "answered 407; check the user name" in str(failure(web, f"{scheme}://www.site.example/"))


def test_a_current_folder_that_is_gone_is_named(web_with, tmp_path, monkeypatch):
    web = web_with(policy())
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    assert "the current folder is gone" in str(failure(web, "https://www.site.example/"))


def test_switched_off(site, web_with):
    server = site()
    assert "fetch.enabled" in str(failure(web_with(policy(enabled=False)), at(server)))
    assert server.connections == 0
