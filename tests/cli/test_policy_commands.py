import json

from tests.support import netguard

JOB = "curl https://a.example https://b.example:8443 http://169.254.169.254 && git clone git@c.example:x"


def test_audit_then_suggestions_then_enforce():
    allowed_part = JOB.replace(" http://169.254.169.254", "")
    assert netguard("init").returncode == 0
    assert netguard("deny", "paste.example").returncode == 0
    assert netguard("check", f"{JOB}; curl paste.example 'a+b.example.com'").returncode == 0
    assert netguard("allow", "-", stdin=netguard("report", "--suggest").stdout).returncode == 0
    assert netguard("policy", "mode", "enforce").returncode == 0
    commands = (allowed_part, "curl new.example", "curl paste.example", "curl 169.254.169.254")
    assert [netguard("check", command).returncode for command in commands] == [0, 2, 2, 2]


def test_init_replaces_nothing_unless_forced(home):
    (home / "policy.yaml").write_text("# mine\n")
    assert netguard("init").returncode == 1
    assert netguard("init", "--force", "--mode", "enforce").returncode == 0
    assert "mode: enforce" in (home / "policy.yaml").read_text()
    assert (home / "policy.yaml.bak").read_text() == "# mine\n"


def test_check_warns_of_risky_and_idle_entries(home):
    (home / "policy.yaml").write_text("allow: ['*.github.io', a.example]\ndeny: [a.example]\nfetchProviderId: x\n")
    done = netguard("policy", "check")
    assert done.returncode == 0
    assert all(words in done.stderr for words in ("shared hosting", "deny:a.example wins", "`fetchProviderId`"))


def test_check_fails_with_the_place_and_no_traceback(home):
    (home / "policy.yaml").write_text("alow: []\n")
    done = netguard("policy", "check")
    assert (done.returncode, done.stderr) == (
        1,
        f"netguard: {home}/policy.yaml:1: alow: unknown key; did you mean `allow`?\n",
    )


def test_show_spells_everything_out_but_secrets(home, tmp_path):
    (home / "policy.yaml").write_text(
        "allow: [pack:github]\nhmacKey: {source: literal, value: s3cr3t}\nupstreamProxy: http://u:s3cr3t@p.example:3128\n"
    )
    (tmp_path / ".netguard.yml").write_text("v: 1\nenforce: true\naddDeny: [b.example]\n")
    done = netguard("policy", "show", "--json", cwd=tmp_path)
    shown = json.loads(done.stdout)
    assert (shown["mode"], shown["deny"]) == ("enforce", ["b.example"])
    assert "api.github.com" in shown["allow"] and "s3cr3t" not in done.stdout


def test_a_wildcard_above_shared_hosting_is_warned_of():
    done = netguard("allow", "**.amazonaws.com", "**.github.com", "*.acme.github.io")
    assert [line.split()[2] for line in done.stderr.splitlines()] == ["allow:**.amazonaws.com"]
