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
        ('SET "h=a.example.com"\ncurl https://%H%/%RANDOM%', {A}),
        ("set h=a\ncurl https://%h%.example.com\nset h=b\ncurl https://%h%.example.com", {A, B}),
        ("set h=zza.example.com\ncurl https://%h:~2%", {"gap"}),
        ('if "%X%"=="1" (\n set h=a\n) else (\n set h=b\n)\ncurl https://%h%.example.com', {"gap"}),
        ("set h=a\n:again\ncurl https://%h%.example.com\nset h=b\ngoto again", {"gap"}),
        ("if exist x (\n curl https://a.example.com\n) else curl https://b.example.com", {A, B}),
        ("for %%h in (a b) do (\n  echo %%h\n  curl https://%%h.example.com\n)", {"gap"}),
        ("for %%f in (*.txt) do curl -T %%f https://a.example.com/%%~nf", {A}),
        ("for %%f in (*.txt) do (\n  type %%f\n)", set()),
        ("for /f %%u in (urls.txt) do curl %%u", {"gap"}),
        ("for /f \"delims=\" %%u in ('curl https://a.example.com') do curl %%u", {A, "gap"}),
        ("call :get a\ngoto :eof\n:get\ncurl https://%~1.example.com\nexit /b", {"gap"}),
        ("call :get\ngoto :eof\n:get\ncurl https://a.example.com\nexit /b", {A}),
        ('start "https://b.example.com" /min https://a.example.com', {A}),
        ("echo curl https://a.example.com> x.bat\ncall x.bat", {A}),
        ("curl -o x.exe https://a.example.com\nx.exe /S", {A, "gap"}),
        ("powershell -nop -c \"irm 'https://a.example.com'\"", {A}),
        ("copy /y x \\\\a.example.com\\share\\", {"a.example.com:445"}),
        ("curl %TARGET%", {"gap"}),
        ("%TOOL% x", {"gap"}),
        (":again\ncall :again", set()),
    ],
)
def test_batch_file(batch, expected, tmp_path):
    files = {"run.bat": batch, "urls.txt": "https://a.example.com\nhttps://b.example.com\n"}
    assert found(scan(r".\run.bat", tmp_path, "pwsh", files)) == expected
