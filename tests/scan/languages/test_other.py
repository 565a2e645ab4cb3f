import pytest

from tests.support import found, scan

A = "a.example.com:443"


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        ("x.rb", 'h = "a.example.com"\nNet::HTTP.get(URI("https://#{h}/x"))\nputs "https://b.example.com"', {A}),
        ("x.rb", '# Net::HTTP.get(URI("https://a.example.com"))\nputs 1', set()),
        ("x.rb", "Net::HTTP.get(URI(ENV['TARGET']))", {"gap"}),
        ("x.rb", 'system("curl", "-s", "https://a.example.com")', {A}),
        ("x.rb", "puts %x(curl https://a.example.com)", {A}),
        ("x.rb", 'eval URI.open("https://a.example.com").read', {A, "gap"}),
        ("x.rb", 'puts File.read("x").gsub("https://a.example.com", "https://b.example.com")', set()),
        ("x.pl", 'IO::Socket::INET->new(PeerAddr => "a.example.com", PeerPort => 99)', {"a.example.com:99"}),
        ("x.pl", "use LWP::UserAgent;\ns{https://a.example.com}{https://b.example.com}g;", set()),
        ("x.pl", 'use LWP::Simple;\nmy $u = "https://" . "a.example.com";\nprint get $u;', {A}),
        ("x.php", '<?php $h = "a.example.com"; fsockopen($h, 81);', {"a.example.com:81"}),
        ("x.php", '<?php new PDO("mysql:host=a.example.com;port=3307;dbname=x");', {"a.example.com:3307"}),
        ("x.php", '<?php echo file_get_contents("php://stdin"), "https://a.example.com";', set()),
        ("x.lua", 'local h = "a.example.com"\nos.execute("curl https://" .. h)', {A}),
    ],
)
def test_script(name, code, expected, tmp_path):
    assert found(scan(f"./{name}", tmp_path, "pwsh", {name: code})) == expected
