"""A request that `patch` keeps from being made is not reported, and every other one is."""

import pytest

from tests.support import found, scan

START = "import requests, unittest\nfrom unittest.mock import patch\nU = 'https://a.example.com'\n"
API = {"api.py": "import requests\ndef load(url):\n    return requests.get(url)\n"}


@pytest.mark.parametrize(
    "source",
    [
        "with patch('requests.get') as get:\n    get.return_value.ok = True\n    requests.get(U)",
        "with patch('requests.head'), patch('requests.get', side_effect=OSError):\n    requests.get(U)",
        "import api\nwith patch('api.requests.get'):\n    api.load(U)",
        "class T(unittest.TestCase):\n    @patch('requests.get')\n    def test(self, get):\n        requests.get(U)",
    ],
)
def test_patched_request_reaches_nothing(tmp_path, source):
    assert found(scan(START + source, tmp_path, "python", API)) == set()


@pytest.mark.parametrize(
    "source",
    [
        "with patch('requests.get'):\n    pass\nrequests.get(U)",
        "with patch('requests.get'):\n    requests.post(U)",
        "with patch('requests.get'):\n    requests.Session().get(U)",
        "from requests import get\nwith patch('requests.get'):\n    get(U)",
        "with patch('requests.get', wraps=requests.get):\n    requests.get(U)",
        "with patch('requests.get', requests.post):\n    requests.get(U)",
        "with patch('requests.get') as get:\n    get.side_effect = requests.post\n    requests.get(U)",
        "with patch('requests.get', side_effect=lambda url: requests.post(url)):\n    requests.get(U)",
        "def later():\n    requests.get(U)\nwith patch('requests.get'):\n    later()\nlater()",
        "patch('requests.get')\nrequests.get(U)",
    ],
)
def test_request_that_the_patch_does_not_hold_back_counts(tmp_path, source):
    assert found(scan(START + source, tmp_path, "python")) == {"a.example.com:443"}
