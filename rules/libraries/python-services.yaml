# Databases, queues, ssh and other protocols. The keys are described in python-standard.yaml.

psycopg2 psycopg psycopg_pool asyncpg aiopg pg8000:
  defaultPort: 5432
  calls:
    connect create_pool ConnectionPool AsyncConnectionPool Connection:
      {host: host hostaddr dsn conninfo 0, port: port, env: PGHOST}
    SimpleConnectionPool ThreadedConnectionPool: {host: host dsn 2, port: port, env: PGHOST}
  hit: m.connect(f"host={HOST} dbname=a") -> 5432
  miss: m.connect("dbname=example.com")
pymysql MySQLdb mysql mariadb aiomysql asyncmy:
  calls:
    connect Connect Connection create_pool MySQLConnection MySQLConnectionPool:
      {host: host 0, port: port, defaultPort: 3306, default: localhost, local: unix_socket}
  hit: m.connect(host=HOST) -> 3306
  miss: m.connect(unix_socket="/run/db.sock")
pymssql pyodbc pytds:
  calls:
    connect: {host: server host 0, port: port, defaultPort: 1433}
  hit: m.connect(f"DRIVER=x;SERVER={HOST},1444") -> 1444
  miss: m.drivers(HOST)
oracledb cx_Oracle:
  calls:
    connect create_pool: {host: host dsn 2, port: port, defaultPort: 1521}
    makedsn: {host: 0 host, port: 1 port}
  hit: m.connect(dsn=f"{HOST}/orcl") -> 1521
  miss: m.init_oracle_client(HOST)
sqlalchemy sqlmodel databases dataset records:
  calls:
    create_engine create_async_engine Database dataset.connect: {host: 0 url}
    URL.create: {host: host 3, port: port 4, dialect: 0 drivername}
  hit: m.create_engine(f"mysql+pymysql://{HOST}/a") -> 3306
  miss: m.create_engine("sqlite:///example.com.db")
peewee:
  calls:
    PostgresqlDatabase: {host: host, port: port, defaultPort: 5432}
    MySQLDatabase: {host: host, port: port, defaultPort: 3306}
  hit: m.PostgresqlDatabase("a", host=HOST) -> 5432
  miss: m.SqliteDatabase(HOST)
redis aioredis valkey:
  defaultPort: 6379
  calls:
    Redis StrictRedis Valkey RedisCluster ConnectionPool BlockingConnectionPool:
      {host: host 0, port: port 1, default: localhost, local: unix_socket_path connection_pool}
    from_url create_redis_pool Sentinel: {host: 0 url}
  hit: m.Redis(host=HOST).set("a", "https://example.org") -> 6379
  miss: m.Redis(unix_socket_path="/run/kv.sock")
pymongo motor mongoengine:
  calls:
    MongoClient AsyncMongoClient AsyncIOMotorClient MotorClient:
      {host: host 0, port: port 1, defaultPort: 27017, default: localhost}
    connect: {host: host, port: port, defaultPort: 27017, default: localhost}
  hit: m.MongoClient(HOST) -> 27017
  miss: m.UpdateOne(URL, URL)
elasticsearch opensearchpy:
  calls:
    Elasticsearch AsyncElasticsearch OpenSearch AsyncOpenSearch: {host: 0 hosts, defaultPort: 9200, default: unknown}
  hit: 'm.Elasticsearch([{"host": HOST}]) -> 9200'
  miss: m.NotFoundError(URL)
cassandra:
  calls:
    Cluster: {host: 0 contact_points, port: port, defaultPort: 9042, default: 127.0.0.1}
  hit: m.cluster.Cluster([HOST]) -> 9042
  miss: m.query.SimpleStatement(URL)
neo4j py2neo:
  calls:
    driver Graph: {host: 0 uri, defaultPort: 7687}
  hit: m.GraphDatabase.driver(f"bolt://{HOST}") -> 7687
  miss: m.basic_auth(HOST, HOST)
clickhouse_driver:
  calls:
    Client from_url connect: {host: 0 host, port: port, defaultPort: 9000}
  hit: m.Client(HOST) -> 9000
  miss: m.errors.Error(HOST)
influxdb influxdb_client:
  calls:
    InfluxDBClient: {host: 0 url host, port: port, defaultPort: 8086}
  hit: m.InfluxDBClient(HOST) -> 8086
  miss: m.Point(URL)
pymemcache memcache pylibmc aiomcache:
  calls:
    Client PooledClient HashClient: {host: 0 server servers, defaultPort: 11211}
  hit: m.Client([HOST]) -> 11211
  miss: m.Client("/run/cache.sock")
pika aio_pika amqp kombu celery:
  calls:
    ConnectionParameters: {host: 0 host, port: 1 port, defaultPort: 5672, default: localhost}
    URLParameters connect connect_robust Connection: {host: 0 url host hostname, port: port, defaultPort: 5672}
    Celery: {host: broker, proxy: backend}
  hit: m.BlockingConnection(m.ConnectionParameters(HOST)) -> 5672
  miss: m.PlainCredentials(HOST, HOST)
kafka aiokafka confluent_kafka:
  calls:
    KafkaProducer KafkaConsumer KafkaAdminClient AIOKafkaProducer AIOKafkaConsumer Producer Consumer AdminClient:
      {host: bootstrap_servers bootstrap.servers, defaultPort: 9092, default: localhost}
  hit: 'm.Producer({"bootstrap.servers": HOST}) -> 9092'
  miss: m.TopicPartition(HOST, 0)
paho aiomqtt:
  defaultPort: 1883
  calls:
    connect connect_async aiomqtt.Client: {host: 0 host hostname, port: 1 port}
    single multiple simple: {host: hostname, port: port, default: localhost}
  hit: m.mqtt.client.Client().connect(HOST) -> 1883
  miss: m.mqtt.client.Client(HOST)
nats:
  calls:
    connect: {host: 0 servers, defaultPort: 4222, default: localhost}
  hit: m.connect(HOST) -> 4222
  miss: m.errors.Error(HOST)
zmq stomp kazoo rpyc:
  calls:
    connect Connection KazooClient: {host: 0 hosts host_and_ports, port: 1 port}
  hit: m.Context().socket(1).connect(f"tcp://{HOST}:5555") -> 5555
  miss: m.Context().socket(1).bind("tcp://*:5555")
grpc grpclib:
  calls:
    insecure_channel secure_channel Channel: {host: 0 target, port: port, defaultPort: 443}
  hit: m.insecure_channel(f"{HOST}:50051") -> 50051
  miss: m.server(None).add_insecure_port(f"{HOST}:50051")
paramiko asyncssh fabric pysftp netmiko scrapli sshtunnel pexpect.pxssh:
  defaultPort: 22
  calls:
    connect Connection: {host: 0 hostname host, port: port 1}
    Transport SSHTunnelForwarder open_tunnel: {host: 0 sock ssh_address_or_host}
    ConnectHandler login: {host: host ip server 0, port: port}
    SerialGroup ThreadingGroup: {host: "0"}
    ProxyCommand local: {command: "0", shell: always}
  hit: m.SSHClient().connect(HOST) -> 22
  miss: m.RSAKey.from_private_key_file(HOST)
dns aiodns:
  calls:
    resolve query resolve_name resolve_address gethostbyname make_query: {host: 0 qname}
    udp tcp: {host: 1 where, port: port, defaultPort: 53}
    tls: {host: 1 where, port: port, defaultPort: 853}
    https: {host: 1 where, defaultPort: 443}
    xfr: {host: 0 where, defaultPort: 53}
    nameservers=: {host: "0", defaultPort: 53}
  hit: m.resolver.resolve(HOST, "MX") -> example.com
  miss: m.name.from_text(HOST)
ldap3 ldap:
  calls:
    Server initialize: {host: 0 host uri, port: 1 port, defaultPort: 389, secure: use_ssl, securePort: 636}
  hit: m.Server(HOST) -> 389
  miss: m.dn.str2dn(HOST)
aiosmtplib:
  calls:
    send SMTP connect: {host: hostname, port: port, defaultPort: 25}
  hit: m.send(None, hostname=HOST, port=587) -> 587
  miss: m.SMTPException(HOST)
django.core.mail:
  calls:
    get_connection EmailBackend: {host: host, port: port, defaultPort: 25}
  hit: m.get_connection(host=HOST) -> 25
  miss: m.EmailMessage(body=URL)
imapclient imap_tools:
  calls:
    IMAPClient MailBox: {host: 0 host, port: 1 port, defaultPort: 993}
  hit: m.IMAPClient(HOST) -> 993
  miss: m.AND(from_=HOST)
ntplib:
  calls:
    request: {host: 0 host, port: port, defaultPort: 123}
  hit: m.NTPClient().request(HOST) -> 123
  miss: m.ref_id_to_text(HOST)
statsd:
  calls:
    StatsClient TCPStatsClient: {host: 0 host, port: 1 port, defaultPort: 8125, default: localhost}
  hit: m.StatsClient(HOST) -> 8125
  miss: m.UnixSocketStatsClient("/run/stats.sock")
prometheus_client:
  calls:
    push_to_gateway pushadd_to_gateway delete_from_gateway: {url: 0 gateway, scheme: http}
  hit: m.push_to_gateway(f"{HOST}:9091", "job", None) -> 9091
  miss: m.Counter(HOST, URL)
ping3 icmplib pythonping whois nmap:
  calls:
    ping multiping traceroute whois query scan: {host: 0 hosts}
  hit: m.ping(HOST) -> example.com
  miss: m.is_hostname(HOST)
scapy:
  calls:
    IP IPv6: {host: dst}
    traceroute: {host: 0 target}
  hit: m.sr1(m.IP(dst=HOST)) -> example.com
  miss: m.rdpcap(HOST)
winrm pypsrp:
  calls:
    Session Protocol Client WSMan:
      {host: 0 target endpoint server, port: port, defaultPort: 5985, secure: ssl, securePort: 5986}
  hit: m.Session(HOST).run_cmd("dir") -> 5985
  miss: m.exceptions.WinRMError(HOST)
smbclient smbprotocol:
  calls:
    register_session: {host: 0 server, port: port, defaultPort: 445}
    Connection: {host: 1 server_name, port: 2 port, defaultPort: 445}
  hit: m.register_session(HOST) -> 445
  miss: m.ClientConfig(username=HOST)
pymodbus:
  calls:
    ModbusTcpClient AsyncModbusTcpClient ModbusUdpClient: {host: 0 host, port: port, defaultPort: 502}
  hit: m.client.ModbusTcpClient(HOST) -> 502
  miss: m.client.ModbusSerialClient("/dev/ttyS0")
happybase pyhive rethinkdb ncclient yagmail tftpy:
  calls:
    Connection connect connect_ssh TftpClient: {host: 0 host, port: 1 port}
    SMTP: {host: host 2, port: port 3, default: smtp.gmail.com}
  hit: m.connect(HOST, 7) -> 7
  miss: m.Error(HOST)
trio anyio pwn:
  calls:
    open_tcp_stream open_ssl_over_tcp_stream connect_tcp remote: {host: 0 host remote_host, port: 1 port remote_port}
    run_process open_process process: {command: 0 command, shell: line}
  hit: m.connect_tcp(HOST, 7) -> 7
  miss: m.Path(HOST)
