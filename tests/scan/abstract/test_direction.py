"""Which way a library call sends data. Where the method is in doubt, it is never taken for a read."""

import pytest

from tests.support import found, scan

PYTHON = """import requests, httpx, aiohttp, urllib3, pandas, json
from urllib.request import Request, urlopen
U = "https://a.example.com/graphql"
"""
JAVASCRIPT = """const axios = require("axios"), got = require("got"), https = require("https");
const U = "https://a.example.com/graphql";
"""
READ, WRITE, NOT_KNOWN = ("GET", "read"), ("POST", "write"), (None, None)


def direction(source, cwd, language):
    [destination] = scan(source, cwd, language).destinations
    return destination.method, destination.access


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("requests.get(U, params={'a': input()})", READ),
        ("requests.get(U, data=input())", ("GET", "write")),
        ("requests.get(U, headers={'X-HTTP-Method-Override': 'DELETE'})", (None, "write")),
        ("requests.Session().post(U + '/a', input())", WRITE),
        ("requests.post(U, json={'query': '{ viewer { id } }', 'variables': input()})", ("POST", "read")),
        ("requests.post(U, data=json.dumps({'query': 'mutation { a }'}))", WRITE),
        ("requests.post(U, json={'query': input()})", ("POST", None)),
        ("requests.request('delete', U)", ("DELETE", "write")),
        ("requests.request(input(), U)", NOT_KNOWN),
        ("getattr(requests, input())(U)", NOT_KNOWN),
        ("s = requests.Session(); s.send(s.prepare_request(requests.Request('PUT', U)))", ("PUT", "write")),
        ("httpx.Client(base_url=U).stream('GET', '/a')", READ),
        ("aiohttp.ClientSession().patch(U)", ("PATCH", "write")),
        ("urllib3.PoolManager().request('HEAD', U)", ("HEAD", "read")),
        ("urlopen(U)", READ),
        ("urlopen(U + '/a', b'x')", WRITE),
        ("urlopen(Request(U + '/a', data=input()))", WRITE),
        ("urlopen(Request(U, method='DELETE'))", ("DELETE", "write")),
        ("urlopen(Request(U, **eval_free()))", NOT_KNOWN),
        ("r = Request(U); r.data = b'x'; urlopen(r)", NOT_KNOWN),
        ("r = Request(U); r.get_method = lambda: 'PUT'; urlopen(r)", NOT_KNOWN),
        ("pandas.read_csv(U)", (None, "read")),
        ("pandas.DataFrame().to_csv(U)", (None, "write")),
        ("import other; other.get(U)", NOT_KNOWN),
    ],
)
def test_python(tmp_path, source, expected):
    assert direction(PYTHON + source, tmp_path, "python") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("fetch(U, {headers: {accept: 'a'}})", READ),
        ("fetch(U + '/a', {method: 'post', body: prompt()})", WRITE),
        ("fetch(U, {method: 'POST', body: JSON.stringify({query: 'query { a }'})})", ("POST", "read")),
        ("fetch(U, JSON.parse(prompt()))", NOT_KNOWN),
        ("fetch(U, {...JSON.parse(prompt())})", NOT_KNOWN),
        ("fetch(U, {method: prompt() ? 'GET' : 'PUT'})", NOT_KNOWN),
        ("fetch(new Request(U, {method: 'DELETE'}))", ("DELETE", "write")),
        ("fetch(new Request(new Request(U, {method: 'PUT'})))", ("PUT", "write")),
        ("axios.post(U + '/a', {a: 1})", WRITE),
        ("axios({url: U, method: 'put'})", ("PUT", "write")),
        ("axios.create({method: 'put'})(U)", ("PUT", "write")),
        ("got(U)", READ),
        ("https.get(U, () => {})", READ),
        ("https.request({host: 'a.example.com', method: 'POST'}, () => {})", WRITE),
        ("new WebSocket('wss://a.example.com')", NOT_KNOWN),
    ],
)
def test_javascript(tmp_path, source, expected):
    assert direction(JAVASCRIPT + source, tmp_path, "javascript") == expected


def test_read_does_not_hide_a_write_to_the_same_url(tmp_path):
    findings = scan(PYTHON + "requests.get(U); requests.put(U)", tmp_path, "python")
    assert [destination.access for destination in findings.destinations] == ["read", "write"]


@pytest.mark.parametrize(
    ("source", "env", "expected"),
    [
        ("import boto3; boto3.Session().client('s3').list_buckets()", {}, {"service:aws"}),
        ("import boto3; boto3.client('s3', endpoint_url='https://a.example.com')", {}, {"a.example.com:443"}),
        ("import boto3; boto3.client('s3')", {"AWS_ENDPOINT_URL": "http://a.example.com"}, {"a.example.com:80"}),
        ("import boto3, json; boto3.client('s3', **json.loads(input()))", {}, {"gap"}),
        ("import pandas; pandas.read_parquet('gs://bucket/a')", {}, {"service:gcp"}),
        ("from google.cloud import pubsub_v1; pubsub_v1.PublisherClient()", {}, {"service:gcp"}),
        ("from azure.storage.blob import *; BlobServiceClient('https://a.example.com')", {}, {"a.example.com:443"}),
        ("import pyodbc; pyodbc.connect('Driver=x;Addr=a.example.com')", {}, {"a.example.com:1433"}),
        (
            "import pyodbc; pyodbc.connect('Server=a.example.com;Pwd={x;Server=b.example.com}')",
            {},
            {"a.example.com:1433"},
        ),
    ],
)
def test_client_names_its_service_unless_it_is_given_a_server(tmp_path, source, env, expected):
    assert found(scan(source, tmp_path, "python", env=env)) == expected


def test_javascript_connection_string(tmp_path):
    source = "require('mssql').connect('Network Address=tcp:a.example.com,1444;User Id=b')"
    assert found(scan(source, tmp_path, "javascript")) == {"a.example.com:1444"}
