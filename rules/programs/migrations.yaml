# Tools that change a database's schema.

prisma:
  values: --schema --config --url -n --name --file --applied --rolled-back -p --port -b --browser
  words: deploy dev execute pull push reset resolve seed status
  subcommands:
    db studio: &prisma {handler: migrations.prisma}
    migrate: {subcommands: {dev deploy reset resolve status: *prisma}}
    auth deploy project service branch: {default: unknown}
  examples:
    DATABASE_URL=postgresql://app:word@a.example.com/app prisma migrate deploy: a.example.com:5432
    prisma db execute --url mysql://a.example.com/app --file a.sql: a.example.com:3306
    prisma migrate diff --from-url postgres://a.example.com/app: a.example.com:5432
    DATABASE_URL=postgresql://a.example.com/app prisma generate: nothing

drizzle-kit:
  values: --config --url --host --port --dialect --schema --out --name
  subcommands:
    push migrate pull introspect: {handler: migrations.drizzle}
    studio: {handler: migrations.drizzle_studio}
  examples:
    DATABASE_URL=libsql://a.example.com:8080 drizzle-kit push: a.example.com:8080
    drizzle-kit pull --host a.example.com --port 5433: a.example.com:5433
    drizzle-kit studio --host 0.0.0.0: nothing
    drizzle-kit generate: nothing

dbmate:
  values: -u --url -e --env --env-file -d --migrations-dir -s --schema-file --migrations-table --wait-timeout
  subcommands: {up create drop migrate rollback down status dump load wait: {handler: migrations.from_variable}}
  examples:
    DATABASE_URL=postgres://a.example.com/app dbmate up: a.example.com:5432
    OTHER_URL=postgres://a.example.com/app dbmate -e OTHER_URL up: a.example.com:5432
    dbmate new a.example.com: nothing

sqlx:
  values: -D --database-url --source --connect-timeout
  subcommands:
    database db prepare: &from-variable {handler: migrations.from_variable}
    migrate mig: {subcommands: {run revert info: *from-variable}}
  examples: {sqlx migrate run -D postgres://a.example.com/app: a.example.com:5432, sqlx migrate add a.example.com: nothing}

diesel:
  values: --database-url --config-file --migration-dir
  subcommands:
    setup database print-schema: &diesel {handler: migrations.from_variable}
    migration: {subcommands: {run revert redo list pending: *diesel}}
  examples:
    DATABASE_URL=postgres://a.example.com/app diesel migration run: a.example.com:5432
    DATABASE_URL=app.db diesel setup: nothing

migrate:
  style: words
  values: -path -prefetch -lock-timeout -ext -dir -digits -format
  options: {-database: url, -source: input}
  examples:
    migrate -path db -database postgres://a.example.com/app up: a.example.com:5432
    migrate -path db -database "$(pick)" up: gap
    migrate create -ext sql a.example.com: nothing
