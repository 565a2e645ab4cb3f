import pytest

from tests.support import found, scan

READERS = {
    "bash": """dotenv run -- sh -c 'curl "$URL"'""",
    "python": "import dotenv, os, requests; dotenv.load_dotenv(); requests.get(os.environ['URL'])",
    "javascript": "require('dotenv').config(); fetch(process.env.URL)",
}


@pytest.mark.parametrize("language", READERS)
@pytest.mark.parametrize(
    ("line", "expected"), [("URL=https://a.example # prod", "a.example:443"), ("URL=https://${HOST}/v1", "gap")]
)
def test_every_language_reads_a_dotenv_file_alike(language, line, expected, tmp_path):
    assert found(scan(READERS[language], tmp_path, language, {".env": f"{line}\n"})) == {expected}
