import pytest

from tests.support import found, scan

FILES = {
    ".env": "API=saved.example.com\n",
    "other.env": "API=other.example.com\n",
    "app/.env": "API=saved.example.com\n",
    "app/.env.local": "API=local.example.com\n",
    "app/.env.test": "API=test.example.com\n",
}
NODE = "-e 'fetch(`http://${process.env.API}`)'"
SHELL = "sh -c 'curl $API'"


@pytest.mark.parametrize(
    ("command", "winner"),
    [
        (f"node --env-file .env --env-file other.env {NODE}", "other"),
        (f"API=set.example.com node --env-file .env {NODE}", "set"),
        (f"node -r dotenv/config {NODE}", "saved"),
        (f"bun {NODE}", "saved"),
        (f"cd app; bun {NODE}", "local"),
        (f"cd app; NODE_ENV=test bun {NODE}", "test"),
        (f"cd app; bun --env-file .env {NODE}", "saved"),
        (f"API=set.example.com bun {NODE}", "set"),
        (f"dotenv -e other.env -e .env -- {SHELL}", "other"),
        (f"API=set.example.com dotenv -- {SHELL}", "set"),
        (f"API=set.example.com dotenv -o -- {SHELL}", "saved"),
        (f"API=set.example.com dotenv run {SHELL}", "saved"),
        (f"API=set.example.com dotenv run --no-override {SHELL}", "set"),
        (f"API=set.example.com dotenvx run -- {SHELL}", "set"),
        (f"API=set.example.com env-cmd {SHELL}", "saved"),
        (f"API=set.example.com uv run --no-sync --env-file .env {SHELL}", "set"),
    ],
)
def test_each_loader_has_its_own_order(command, winner, tmp_path):
    assert found(scan(command, tmp_path, files=FILES)) == {f"{winner}.example.com:80"}
