import pytest

from tests.support import found, scan

A = "a.example.com:5432"
URL = "postgresql://app:s3cret@a.example.com/app?sslmode=require"
SCHEMA = """
datasource db {
  provider = "postgresql"
  url      = env("POOL_URL")
  // directUrl = env("OLD_URL")
}
model Page { url String @default("https://b.example.com") }
"""


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        ("prisma db push", {".env": f'DATABASE_URL="{URL}"'}, {A}),
        ("prisma db push", {".env": f"\ufeffDATABASE_URL={URL}\r\nSITE_URL=https://b.example.com\r\n"}, {A}),
        ("prisma generate; prisma validate", {".env": f"DATABASE_URL={URL}"}, set()),
        ("prisma migrate dev", {".env": "DATABASE_URL=file:./dev.db"}, set()),
        ("prisma migrate dev", {}, set()),
        (
            "prisma migrate dev",
            {"prisma/schema.prisma": SCHEMA, "prisma/.env": f"POOL_URL={URL}\nOLD_URL=postgres://b.example.com"},
            {A},
        ),
        ("prisma db pull --schema db/a.prisma", {"db/a.prisma": SCHEMA, "db/.env": f"POOL_URL={URL}"}, {A}),
        ("prisma db pull", {"prisma/schema.prisma": SCHEMA.replace('env("POOL_URL")', f'"{URL}"')}, {A}),
        (
            "prisma studio --port 5555",
            {"prisma.config.ts": "export default {datasource: {url: env('DIRECT_URL')}}", ".env": f"DIRECT_URL={URL}"},
            {A},
        ),
        (
            "prisma db push",
            {".env": "WHO=app\nDB_PASSWORD=a\nAT=a.example.com\nDATABASE_URL=postgres://${WHO}:${DB_PASSWORD}@${AT}/b"},
            {A},
        ),
        ("prisma db push", {".env": 'DATABASE_URL="postgres://app:pa$word@a.example.com/app"'}, {A}),
        ("prisma db push", {".env": 'DATABASE_URL="sqlserver://a.example.com:5432;database=a;password=b"'}, {A}),
        (f"DATABASE_URL={URL} prisma db push", {".env": "DATABASE_URL=postgres://b.example.com"}, {A}),
        ("DATABASE_URL=$(pick) prisma db push", {}, {"gap"}),
        ("render > .env; prisma db push", {}, {"gap"}),
        ("dotenv -e .env.test -- prisma db push", {".env.test": f"DATABASE_URL={URL}"}, {A}),
        (
            "drizzle-kit push",
            {
                "drizzle.config.ts": "config({path: '.env.local'})\nexport default {url: process.env.POSTGRES_URL!}",
                ".env.local": f"POSTGRES_URL={URL}",
            },
            {A},
        ),
        (
            "drizzle-kit migrate --config db.ts",
            {
                "db.ts": "export default {host: process.env.DB_HOST, password: process.env.DB_PASSWORD}",
                ".env": "DB_HOST=a.example.com\nDB_PASSWORD=b.example.com",
            },
            {"a.example.com"},
        ),
        (
            "drizzle-kit push",
            {"drizzle.config.ts": "export default {url: './a.db'}", ".env": f"DATABASE_URL={URL}"},
            set(),
        ),
        ("cd api && sqlx migrate run", {"api/Cargo.toml": "", ".env": f"DATABASE_URL={URL}"}, {A}),
        ("dbmate --env-file .env.ci up", {".env.ci": f"DATABASE_URL={URL}"}, {A}),
    ],
)
def test_database_comes_from_the_settings_that_the_tool_reads(command, files, expected, tmp_path):
    assert found(scan(command, tmp_path, files=files)) == expected
