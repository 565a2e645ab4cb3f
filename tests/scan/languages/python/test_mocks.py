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
        "import api\nwith patch('api.requests') as library:\n    library.get.side_effect = OSError\n    api.load(U)",
        "import api\nwith patch('api.load'):\n    api.load(U)",
        "with patch.object(requests, 'get', return_value=None):\n    requests.get(U)",
        "import api\n@patch.object(api, 'load')\ndef test(load):\n    api.load(U)",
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
        "import api\nwith patch('api.requests'):\n    requests.get(U)",
        "import api\nwith patch('api.requests', wraps=requests):\n    api.load(U)",
        "import api\nwith patch.object(api, 'load', wraps=api.load):\n    api.load(U)",
        "import api\nwith patch.object(api, 'load'):\n    pass\napi.load(U)",
        "from api import load\nwith patch('api.load'):\n    load(U)",
        "with patch.object(requests.Session(), 'get'):\n    requests.Session().get(U)",
        "with patch.object(requests, 'get', requests.post):\n    requests.get(U)",
    ],
)
def test_request_that_the_patch_does_not_hold_back_counts(tmp_path, source):
    assert found(scan(START + source, tmp_path, "python", API)) == {"a.example.com:443"}


def test_member_of_a_mock_that_passes_its_calls_on_is_refused(tmp_path):
    source = "import api\nwith patch('api.requests') as fake:\n    fake.get.side_effect = requests.get\n    api.load(U)"
    assert found(scan(START + source, tmp_path, "python", API)) == {"gap"}
