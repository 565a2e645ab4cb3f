import random
import shlex

import pytest

from netguard.scan import formats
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


def test_words_are_split_as_shlex_splits_them():
    def attempt(split, text):
        try:
            return split(text)
        except ValueError:
            return None

    chance = random.Random(0)
    for _ in range(5_000):
        text = "".join(chance.choices("ab $#'\"\\\n\t", k=chance.randint(0, 9)))
        assert attempt(formats.as_words, text) == attempt(shlex.split, text), text
