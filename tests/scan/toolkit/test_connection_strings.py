import pytest

from netguard.scan.toolkit import connection_strings
from netguard.scan.values import OPAQUE, UNKNOWN
from tests.support import found, scan


def targets(text):
    return {subject.target for subject in connection_strings.read(text, 1)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Addr=a.example", "a.example:1"),
        ("Database=app; Network Address = a.example ;", "a.example:1"),
        ("Driver={ODBC Driver 18};SERVER=tcp:a.example,1444;", "a.example:1444"),
        (f"Server=a.example,{OPAQUE};Uid=x", "a.example"),
        (r"Data Source=a.example\SALES;Failover Partner=b.example", "a.example b.example:1"),
        ("Data Source=a.example", "a.example:1"),
        ("Data Source=a.example:1522/service;User Id=x", "a.example:1522"),
        ("host=a.example,b.example port=5,6 dbname=app", "a.example:5 b.example:6"),
        ("dbname = app host = 'a.example'", "a.example:1"),
        ("mysql:host=a.example;port=7", "a.example:7"),
        ("(DESCRIPTION=(ADDRESS=(PORT=8)(HOST=a.example))(ADDRESS=(HOST=b.example)))", "a.example:8 b.example:1"),
        ("AccountName=x;BlobEndpoint=https://a.example/x", "a.example:443"),
        ("Server=a.example;Password='x;Server=hunter2'", "a.example:1"),
        ("Server=a.example;Pwd={x;Host=hunter2}", "a.example:1"),
        ("password='x host=hunter2' host=a.example", "a.example:1"),
        ("Server=a.example;Password=my host=hunter2", "a.example:1"),
        (f"Database=app;{UNKNOWN}", "(unresolved)"),
        (f"Server={UNKNOWN};Database=app", "(unresolved)"),
        ("DSN=sales;Uid=x", "(unresolved)"),
        ("Data Source=app.db", ""),
        (r"Server=(localdb)\x;Database=app", ""),
        ("host=/run/postgresql dbname=app", ""),
    ],
)
def test_the_servers_in_a_connection_string(text, expected):
    assert targets(text) == set(expected.split())


@pytest.mark.parametrize("key", ["Addr", "Address", "Network Address", "Server", "Data Source"])
@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "import pyodbc; pyodbc.connect('%s')"),
        ("javascript", "require('mssql').connect('%s')"),
        ("pwsh", "(New-Object System.Data.SqlClient.SqlConnection '%s').Open()"),
    ],
)
def test_every_language_reads_it_alike(language, source, key, tmp_path):
    assert found(scan(source % f"{key}=a.example,1444;Database=app", tmp_path, language)) == {"a.example:1444"}
