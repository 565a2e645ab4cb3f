import pytest

from tests.support import found, scan

A, B = "a.example.com:443", "b.example.com:443"


@pytest.mark.parametrize(
    ("batch", "expected"),
    [
        ("echo hi & curl https://a.example.com && curl https://b.example.com || exit /b 1", {A, B}),
        ("echo curl https://a.example.com ^& curl https://b.example.com", set()),
        ("c^url ^\r\n  https://a.exa^mple.com 2>&1 >nul", {A}),
        ("@REM curl https://a.example.com & curl https://a.example.com\n:: curl https://b.example.com", set()),
        ('SET "h=x.example.com"\ncurl https://%H:x.=a.%/%RANDOM%', {A}),
        ("set h=zza.example.com\ncurl https://%h:~2%", {A}),
        ('if "%X%"=="1" (\n set h=a\n) else (\n set h=b\n)\ncurl https://%h%.example.com', {A, B}),
        ("for %%h in (a b) do (\n  echo %%h\n  curl https://%%h.example.com\n)", {A, B}),
        ("for /l %%n in (1,1,2) do tracert n%%n.example.com", {"n1.example.com", "n2.example.com"}),
        ("for /f %%u in (urls.txt) do curl %%u", {A, B}),
        ("for /f \"delims=\" %%u in ('curl https://a.example.com') do curl %%u", {A, "gap"}),
        ("call :get a\ncall :get b\ngoto :eof\n:get\ncurl https://%~1.example.com\nexit /b", {A, B}),
        ('start "https://b.example.com" /min https://a.example.com', {A}),
        ("echo curl https://a.example.com> x.bat\ncall x.bat", {A}),
        ("curl -o x.exe https://a.example.com\nx.exe /S", {A, "gap"}),
        ("powershell -nop -c \"irm 'https://a.example.com'\"", {A}),
        ("copy /y x \\\\a.example.com\\share\\", {"a.example.com:445"}),
        ("curl %TARGET%", {"gap"}),
        ("%TOOL% x", {"gap"}),
        (":again\ncall :again", {"gap"}),
    ],
)
def test_batch_file(batch, expected, tmp_path):
    files = {"run.bat": batch, "urls.txt": "https://a.example.com\nhttps://b.example.com\n"}
    assert found(scan(r".\run.bat", tmp_path, "pwsh", files)) == expected
