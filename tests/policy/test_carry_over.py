import pytest

from netguard import InvalidPolicy
from netguard.policy.carry_over import carry_over

SAFE_FETCH = """
- insert:
    - id: safe-web-fetch
      name: dsh-safe-web-fetch
- id: other
  config: {secret: !!js process.exit(1)}
"""


@pytest.fixture
def carried(tmp_path, guard_with):
    def convert(text, encoding="utf-8"):
        (tmp_path / "cordis.patch.yml").write_text(text, encoding)
        result = carry_over(tmp_path / "cordis.patch.yml")
        return guard_with(result.text).policy.config, " ".join(result.notes), result.text

    return convert


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_lists_and_limits_of_safe_web_fetch(carried, encoding, newline):
    row = """
- id: safe-web-fetch
  config:
    allowHosts: ['*.Docs.example.com', bücher.example., '2606:2800::1']
    denyHosts: [old.docs.example.com]
    timeoutMs: 5000
    maxConcurrentRequests: 8
    userAgent: 'acme: #1'
"""
    config, notes, text = carried((SAFE_FETCH + row).replace("\n", newline), encoding)
    assert (config.mode, config.deny) == ("enforce", ("old.docs.example.com",))
    assert config.allow == ("*.docs.example.com", "xn--bcher-kva.example", "[2606:2800::1]")
    assert (config.fetch.max_concurrent_requests, config.fetch.user_agent) == (8, "acme: #1")
    assert "timeoutMs: 5000\n" in text
    assert "shell commands" in notes


def test_an_empty_allow_list_allowed_everything(carried):
    config, notes, _ = carried(SAFE_FETCH)
    assert (config.mode, config.allow) == ("enforce", ("*",))
    assert "empty `allowHosts`" in notes


@pytest.mark.parametrize(
    "entry", ["*", "**.example.com", "a.example/x", "a.example:443", "*.com", "127.0.0.1", "pack:x"]
)
def test_an_entry_never_grants_more_than_it_did(carried, entry):
    config, notes, _ = carried(f"- {{id: safe-web-fetch, config: {{allowHosts: ['{entry}']}}}}")
    assert config.allow == ()
    assert entry in notes


def test_the_last_config_of_a_row_counts_whatever_its_id(carried):
    config, _, _ = carried(
        "- insert: [{id: mine, name: dsh-safe-web-fetch, config: {denyHosts: [a.example], maxRedirects: 1}}]\n"
        "- {id: mine, config: {denyHosts: [b.example]}}"
    )
    assert (config.deny, config.fetch.max_redirects) == (("b.example",), 5)


def test_a_crw_row(carried):
    config, notes, _ = carried(
        "- id: crw\n  config:\n    baseURL: http://127.0.0.1:3002\n    apiKey: !!js process.env.MY_KEY\n"
        "    answer: true\n    maxBodyChars: 500\n"
    )
    for provider in (config.fetch.provider, *config.search.providers):
        assert (provider.name, provider.base_url, provider.api_key_env) == ("crw", "http://127.0.0.1:3002", "MY_KEY")
    assert (config.mode, len(config.search.providers), config.fetch.max_body_chars) == ("audit", 1, 500)
    assert "`answer: true`" in notes


@pytest.mark.parametrize("rest", [", fetch: false}}", "}}\n- {id: web, config: {fetchProvider: safe-http}}"])
def test_crw_for_search_alone_and_no_key_is_copied(carried, rest):
    config, notes, text = carried("- {id: crw, config: {apiKey: s3cret" + rest)
    assert (config.fetch.provider.name, config.search.providers[0].name) == ("http", "crw")
    assert "s3cret" not in text + notes
    assert "$CRW_API_KEY" in notes


def test_a_dsh_netguard_row(carried):
    config, notes, text = carried(
        "- id: dsh-netguard\n  config:\n    mode: enforce\n    allow: ['**.example.com']\n    fetchProviderId: x\n"
        "    fleet: {tenantUid: '007', labels: ['null']}\n"
        "    search: {delegate: {options: {apiKey: !!js s3cret}}}\n" + SAFE_FETCH
    )
    assert (config.mode, config.allow) == ("enforce", ("**.example.com",))
    assert (config.fleet.tenant_uid, config.fleet.labels) == ("007", ("null",))
    assert "s3cret" not in text
    assert "fetchProviderId" in notes
    assert "search.providers" in notes


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "no enabled row"),
        ("- {id: crw, disabled: true}", "no enabled row"),
        ("- id: safe-web-fetch\n  config:\n    allowHost: []", r"yml:3: allowHost: .*`allowHosts`"),
        ("- id: safe-web-fetch\n  config:\n    denyHosts: !!js list()", r"yml:3: netguard does not run"),
        ("- id: safe-web-fetch\n  config:\n    maxRedirects: 99", r"yml:3: maxRedirects"),
        ("- id: crw\n  config:\n    baseURL: nowhere", r"yml:3: baseUrl"),
        ("- id: crw\n  config: [a]", r"yml:2: .*mapping"),
        ("- id: dsh-netguard\n  config:\n    allow: ['*.com']", r"yml:3: allow\[0\]"),
    ],
)
def test_what_cannot_be_carried_over_is_named(carried, text, said):
    with pytest.raises(InvalidPolicy, match=said):
        carried(text)
