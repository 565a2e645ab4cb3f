# Databases, caches, queues and search engines.

psql pgcli:
  handler: databases.postgres
  otherUrls: fallback
  abbreviations: true
  values: >-
    -h --host -p --port -U --username -d --dbname -c --command -f --file -v --set --variable -o --output -L --log-file
    -F --field-separator -R --record-separator -P --pset -T --table-attr
  examples:
    psql -h a.example.com -c "select 'https://b.example.com'" app: a.example.com:5432
    psql 'postgres://b.example.com/app?host=a.example.com&port=6': a.example.com:6
    psql 'host=a.example.com,b.example.com port=6,7': a.example.com:6 b.example.com:7
    PGHOST=a.example.com PGPORT=6 psql: a.example.com:6
    printf '[p]\nhost=a.example.com\n' > ~/.pg_service.conf; psql service=p: a.example.com:5432
    psql "$DATABASE_URL": gap
    psql -c '\! curl a.example.com': a.example.com:80
    psql -h /run/postgresql app: nothing

? pg_dump pg_dumpall pg_restore pg_isready pg_basebackup pg_receivewal pg_recvlogical createdb dropdb createuser
  dropuser vacuumdb reindexdb clusterdb
: otherUrls: fallback
  handler: databases.postgres
  abbreviations: true
  values: >-
    -h --host -p --port -U --username -d --dbname --maintenance-db -f --file -F --format -j --jobs -n --schema -N
    --exclude-schema -t --table -T --exclude-table --exclude-table-data -E --encoding -Z --compress -D --pgdata -S
    --role -L --section --timeout --owner --template -X --tablespace --locale --lc-collate --lc-ctype
    --lock-wait-timeout --superuser --snapshot --database -I --use-list --function --trigger -O
  examples: {pg_dump -f b.example.com -h a.example.com app: a.example.com:5432, pg_restore -l "$DUMP": nothing}

pgbench:
  handler: databases.postgres
  otherUrls: fallback
  values: -h --host -p --port -U --username -c -j -T -t -s -f -P -R -M -b -D -L
  examples: {pgbench -c 2 -f b.example.com -h a.example.com app: a.example.com:5432}

? mysql mariadb mysqldump mariadb-dump mysqladmin mariadb-admin mysqlimport mariadb-import mysqlcheck mariadb-check
  mysqlshow mariadb-show mysqlslap mysqlpump mysqlbinlog mysqlsh mycli mydumper myloader
: otherUrls: fallback
  handler: databases.mysql
  abbreviations: true
  flags: --ssl
  options: {--help --version -V --print-defaults: quit}
  values: >-
    -h --host -P --port -u --user -D --database -e --execute -S --socket --protocol --uri --defaults-file
    --defaults-extra-file --default-character-set --ssl-ca --ssl-cert --ssl-key --init-command --result-file --where
    --defaults-group-suffix --character-sets-dir --connect-timeout --default-auth --delimiter --max-allowed-packet
    --max-join-size --net-buffer-length --plugin-dir --prompt --select-limit --server-arg --ssl-capath --ssl-cipher
    --ssl-crl --ssl-crlpath --tls-version --tee
  attached: -p --password
  examples:
    mysql -h a.example.com --prompt -hb.example.com: a.example.com:3306
    mysql -phb.example.com -ha.example.com -P 3307 app: a.example.com:3307
    printf '[client]\nhost = a.example.com\n' > c; mysqldump --defaults-file=c app: a.example.com:3306
    mysql -u root -e 'select "https://a.example.com"': nothing

redis-cli valkey-cli keydb-cli iredis:
  handler: databases.redis
  otherUrls: text
  optionsEnd: 1
  values: >-
    -h -p -s -a -u --url -r -i -n -d -D -t -X --user --pass --sni --cacert --cacertdir --cert --key --rdb --eval
    --pattern --cluster --cluster-replicas --count --tls-ciphers --tls-ciphersuites --show-pushes --lru-test
    --functions-rdb --pipe-timeout --memkeys-samples --quoted-pattern --intrinsic-latency
  options: {-v --version --help: quit}
  examples:
    redis-cli --pipe-timeout 5 -h a.example.com --pipe: a.example.com:6379
    redis-cli -h a.example.com lpush k -h b.example.com: a.example.com:6379
    redis-cli -u rediss://a.example.com:7: a.example.com:7
    redis-cli --cluster create a.example.com:7 b.example.com:7: a.example.com:7 b.example.com:7
    redis-cli ping: 127.0.0.1:6379
    redis-cli -s /run/redis.sock ping: nothing

redis-benchmark valkey-benchmark memtier_benchmark:
  otherUrls: text
  values: -a -c -n -d -r -P -t -k
  options: {-h -u --server: host, -p --port: port}
  port: 6379
  default: 127.0.0.1
  examples: {redis-benchmark -c 1 -h a.example.com set k b.example.com: a.example.com:6379}

redis-server valkey-server:
  options: {--replicaof --slaveof: host}
  operands: port
  values: --port --dir --bind --save --appendonly --daemonize --requirepass --masterauth --logfile --loglevel
  examples: {redis-server --bind b.example.com --port 1 --replicaof a.example.com 2: a.example.com:2}

mongosh mongo mongodump mongorestore mongoexport mongoimport mongostat mongotop mongofiles:
  handler: databases.mongo
  otherUrls: fallback
  values: >-
    --uri -h --host --port -u --username -p --password --authenticationDatabase --authenticationMechanism --eval -f
    --file -d --db -c --collection -o --out -q --query --type --fields --tlsCAFile --tlsCertificateKeyFile --apiVersion
  options: {--nodb --help: quit}
  examples:
    mongosh a.example.com/app --eval 'db.a.find({u:"https://b.example.com"})': a.example.com:27017
    mongodump --host rs/a.example.com:1,b.example.com:2: a.example.com:1 b.example.com:2
    mongosh mongodb+srv://a.example.com/app: a.example.com
    mongorestore dump/app: 127.0.0.1:27017

sqlcmd bcp osql mssql-cli sqsh:
  handler: databases.sql_server
  values: -S --server -U -P -d -Q -q -i -o -H -v -s
  examples: {'sqlcmd -S ''tcp:a.example.com\db,7'' -H b.example.com': a.example.com:7}

sqlplus sqlldr expdp impdp rman:
  handler: databases.oracle
  style: words
  examples:
    sqlplus -S me/pw@//a.example.com:7/db @b.example.com.sql: a.example.com:7
    sqlplus me/pw@prod: gap
    sqlplus / as sysdba: nothing

clickhouse-client clickhouse-benchmark:
  handler: databases.clickhouse
  values: -h --host --port -u --user --password -q --query -d --database -f --format
  examples: {clickhouse-client -h a.example.com --secure -q 'select "b.example.com"': a.example.com:9440}

clickhouse:
  subcommands: {client benchmark: {like: clickhouse-client}}
  examples: {clickhouse client -h a.example.com: a.example.com:9000, clickhouse local -q 'select 1': nothing}

sqlite3 sqlite duckdb litecli:
  handler: databases.embedded
  otherUrls: text
  style: words
  values: -c -s -cmd -init -separator -nullvalue -newline
  examples:
    duckdb -c "select * from read_csv('https://a.example.com/t.csv')": a.example.com:443
    sqlite3 a.db '.shell curl a.example.com': a.example.com:80
    sqlite3 a.db "insert into t values ('https://a.example.com')": nothing

cqlsh:
  values: -u --username -p --password -k --keyspace -e --execute -f --file --cqlshrc --request-timeout --connect-timeout
  operands: host port
  env: {CQLSH_HOST: host, CQLSH_PORT: port}
  port: 9042
  default: 127.0.0.1
  examples: {cqlsh -k b.example.com a.example.com: a.example.com:9042}

nodetool:
  options: {-h --host: host, -p --port: port}
  port: 7199
  default: 127.0.0.1
  examples: {nodetool -h a.example.com status b.example.com: a.example.com:7199}

cockroach:
  subcommands:
    sql node init:
      options: {--host --url: host, -p --port: port}
      values: -e --execute -d --database
      env: {COCKROACH_HOST COCKROACH_URL: host}
      port: 26257
      default: localhost
  examples: {cockroach sql --host a.example.com: a.example.com:26257, cockroach version: nothing}

cypher-shell:
  otherUrls: text
  options: {-a --address --uri: host}
  env: {NEO4J_URI NEO4J_ADDRESS: host}
  port: 7687
  default: localhost
  examples: {cypher-shell -a neo4j+s://a.example.com 'return "https://b.example.com"': a.example.com:7687}

influx:
  otherUrls: text
  style: words
  options: {-host: host, -port: port}
  env: {INFLUX_HOST: host}
  port: 8086
  default: localhost
  examples: {influx write --host https://a.example.com b.example.com: a.example.com:443, influx -host a.example.com: a.example.com:8086}

trino presto:
  options: {--server: host}
  values: --execute --catalog --schema --user -f --file
  operands: host
  port: 80
  examples: {trino --server a.example.com:8 --execute 'select "b.example.com"': a.example.com:8}

beeline:
  options: {-u: url}
  examples: {beeline -u jdbc:hive2://a.example.com:7/db -n b.example.com: a.example.com:7}

usql pgloader:
  values: -c --command -f --file -o --out --with --set
  operands: input...
  examples: {usql postgres://a.example.com/app -c https://b.example.com: a.example.com:5432}

etcdctl:
  otherUrls: text
  options: {--endpoints: host}
  env: {ETCDCTL_ENDPOINTS: host}
  port: 2379
  default: 127.0.0.1
  examples:
    etcdctl --endpoints https://a.example.com:1,https://b.example.com:2 put k https://c.example.com: a.example.com:1 b.example.com:2

zkCli.sh zkcli zookeeper-client:
  otherUrls: text
  style: words
  options: {-server: host}
  port: 2181
  default: localhost
  examples: {zkCli.sh -server a.example.com get /b.example.com: a.example.com:2181}

memcstat memccat memccp memcdump memcflush memcping memcrm:
  otherUrls: text
  options: {-s --servers: host}
  env: {MEMCACHED_SERVERS: host}
  port: 11211
  examples: {memccat --servers=a.example.com b.example.com: a.example.com:11211}

? kafka-topics kafka-topics.sh kafka-console-consumer kafka-console-consumer.sh kafka-console-producer
  kafka-console-producer.sh kafka-consumer-groups kafka-consumer-groups.sh kafka-configs kafka-configs.sh kafka-acls
  kafka-acls.sh kafka-reassign-partitions kafka-reassign-partitions.sh kafka-broker-api-versions
  kafka-broker-api-versions.sh kafka-get-offsets kafka-get-offsets.sh kafka-log-dirs kafka-log-dirs.sh
  kafka-delete-records kafka-delete-records.sh kafka-consumer-perf-test kafka-consumer-perf-test.sh
  kafka-metadata-quorum kafka-metadata-quorum.sh kafka-leader-election kafka-leader-election.sh
  kafka-avro-console-consumer kafka-avro-console-producer rpk
  kafka-producer-perf-test kafka-producer-perf-test.sh kafka-verifiable-producer.sh kafka-verifiable-consumer.sh
  kafka-streams-application-reset.sh kafka-features.sh kafka-cluster.sh kafka-run-class.sh kaf
: otherUrls: text
  handler: databases.kafka
  values: >-
    --bootstrap-server --broker-list --bootstrap-controller --zookeeper --brokers --command-config --producer.config
    --consumer.config
  examples: {'kafka-topics.sh --bootstrap-server a.example.com:1,b.example.com --topic c.example.com': a.example.com:1 b.example.com:9092}

kcat kafkacat:
  otherUrls: text
  values: -t -p -G -o -f -K -D -X -F -c -k -H -s -z
  options: {-b: host, -r: url}
  port: 9092
  examples: {kcat -Cb a.example.com -t b.example.com: a.example.com:9092}

mosquitto_pub mosquitto_sub mosquitto_rr:
  handler: databases.mosquitto
  otherUrls: text
  values: >-
    -h --host -L --url -p --port --proxy -t --topic -m --message -f -i -I -k -q -u -P -C -W -T -F -V -A -e --cafile
    --capath --cert --key --psk
  options: {--unix --help: quit}
  examples: {mosquitto_pub -h a.example.com -t t -m https://b.example.com: a.example.com:1883}

mqtt mqttx:
  otherUrls: text
  options: {-h --host --hostname: host, -p --port: port}
  port: 1883
  default: localhost
  examples: {mqttx pub -h a.example.com -m https://b.example.com: a.example.com:1883}

nats:
  otherUrls: text
  options: {-s --server: host}
  env: {NATS_URL: host}
  port: 4222
  default: 127.0.0.1
  examples: {nats -s a.example.com pub t https://b.example.com: a.example.com:4222}

amqp-publish amqp-consume amqp-get amqp-declare-queue amqp-delete-queue:
  otherUrls: text
  values: -b --body -e --exchange -r --routing-key -q --queue
  options: {-u --url -s --server: host, --port: port}
  port: 5672
  default: localhost
  examples: {amqp-publish -u amqps://a.example.com -b https://b.example.com: a.example.com:5671}

rabbitmqadmin:
  otherUrls: text
  options: {-H --host -U --base-uri: host, -P --port: port}
  port: 15672
  default: localhost
  examples: {rabbitmqadmin -H a.example.com publish payload=https://b.example.com: a.example.com:15672}

temporal tctl:
  otherUrls: text
  options: {--address --ad: host}
  env: {TEMPORAL_ADDRESS: host}
  port: 7233
  examples: {temporal workflow list --address a.example.com -n b.example.com: a.example.com:7233}

tsql freebcp:
  otherUrls: text
  options: {-H -S: host, -p: port}
  port: 1433
  examples: {tsql -H a.example.com -U me@b.example.com: a.example.com:1433}

vsql:
  otherUrls: text
  options: {-h: host, -p: port}
  port: 5433
  examples: {vsql -h a.example.com -c 'select "https://b.example.com"': a.example.com:5433}

ysqlsh:
  like: vsql
  examples: {ysqlsh -h a.example.com b.example.com: a.example.com:5433}

pg_repack pg_activity pg_top pgcopydb pg_amcheck raster2pgsql pgsql2shp:
  like: pg_dump
  examples: {pg_repack -h a.example.com -t b.example.com: a.example.com:5432}

sysbench:
  options: {--mysql-host --pgsql-host: host, --mysql-port --pgsql-port: port}
  examples: {sysbench --mysql-host=a.example.com --mysql-port=7 --mysql-db=b.example.com run: a.example.com:7}

cbq cbimport cbexport couchbase-cli:
  otherUrls: text
  options: {-e --engine -c --cluster: host}
  port: 8091
  examples: {couchbase-cli bucket-list -c a.example.com -u b.example.com: a.example.com:8091}

rabbitmqctl rabbitmq-diagnostics:
  otherUrls: text
  options: {-n --node: host}
  port: 4369
  examples: {rabbitmqctl -n rabbit@a.example.com status: a.example.com:4369, rabbitmqctl add_vhost b.example.com: nothing}
