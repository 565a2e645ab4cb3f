# HTTP clients, browsers, data loaders and SDKs. The keys are described in python-standard.yaml.

requests niquests cloudscraper curl_cffi requests_cache requests_html requests_oauthlib grequests treq asks:
  reader: browser
  proxyEnv: true
  method: unknown
  body: data json files
  headers: headers
  calls:
    get delete head options: {url: 0 url, proxy: proxies proxy}
    post put patch fetch_token: {url: 0 url, proxy: proxies proxy, body: 1 data json files}
    request: {url: 1 url, proxy: proxies proxy, verb: 0 method}
    send: {url: 0 request, proxy: proxies}
    Request: {holds: 1 url, verb: 0 method}
    prepare_request: {holds: "0"}
    PreparedRequest: {}
    prepare: {holds: 1 url, inPlace: true}
    prepare_url: {holds: 0 url, inPlace: true}
    Session AsyncSession: {base: base_url, proxy: proxies proxy}
    proxies= proxies.update proxies.*=: {proxy: "0"}
    url=: {holds: "0"}
    headers.get cookies.get params.get proxies.get RequestsCookieJar.get CaseInsensitiveDict.get: {}
  hit: m.Session().post(URL) -> 443
  miss: m.Session().headers.update(Referer=URL)
requests_toolbelt:
  calls:
    BaseUrlSession: {base: 0 base_url}
    get post put patch delete head: {url: 0 url}
  hit: m.sessions.BaseUrlSession(URL).get("a") -> 443
  miss: m.MultipartEncoder([URL])
httpx httpcore:
  reader: rfc
  proxyEnv: true
  method: unknown
  body: content data json files
  headers: headers
  calls:
    get post put patch delete head options: {url: 0 url, proxy: proxy proxies}
    request stream: {url: 1 url, proxy: proxy proxies, verb: 0 method}
    send: {url: 0 request}
    Request build_request: {holds: 1 url, verb: 0 method}
    Client AsyncClient HTTPTransport AsyncHTTPTransport: {base: base_url, proxy: proxy proxies, offline: transport}
    Proxy: {proxy: 0 url}
    base_url=: {base: "0"}
    headers.get cookies.get params.get Headers.get Cookies.get QueryParams.get: {}
  hit: m.Client(base_url=URL).get("/a") -> 443
  miss: m.Client(base_url=URL).close()
aiohttp aiohttp_retry:
  method: unknown
  body: data json
  headers: headers
  calls:
    get post put patch delete head options ws_connect: {url: 0 url, proxy: proxy}
    request: {url: 1 url, proxy: proxy, verb: 0 method}
    ClientSession: {base: 0 base_url, proxy: proxy}
    headers.get web.get web.post web.put web.patch web.delete RouteTableDef.get RouteTableDef.post: {}
  hit: m.ClientSession(URL).get("/a") -> 443
  miss: m.web.get("/", print)
urllib3:
  reader: browser
  calls:
    request urlopen request_encode_url request_encode_body:
      {url: 1 url, scheme: http, method: unknown, verb: 0 method, body: 2 body json, headers: headers}
    ProxyManager proxy_from_url SOCKSProxyManager: {proxy: 0 proxy_url}
    HTTPConnectionPool HTTPConnection connection_from_host: {host: 0 host, port: 1 port, defaultPort: 80}
    HTTPSConnectionPool HTTPSConnection: {host: 0 host, port: 1 port, defaultPort: 443}
    connection_from_url: {host: 0 url}
  hit: m.PoolManager().request("GET", URL) -> 443
  miss: m.util.parse_url(URL)
httplib2:
  calls:
    request: {url: 0 uri, method: GET, verb: 1 method, body: 2 body, headers: 3 headers}
    ProxyInfo: {host: 1 proxy_host, port: 2 proxy_port}
  hit: m.Http().request(URL) -> 443
  miss: m.iri2uri(URL)
pycurl:
  scheme: http
  calls:
    setopt.URL: {url: "1"}
    setopt.PROXY: {proxy: "1"}
  hit: m.Curl().setopt(m.URL, URL) -> 443
  miss: m.Curl().setopt(m.REFERER, URL)
tornado:
  calls:
    fetch websocket_connect: {url: 0 request url}
    HTTPRequest: {holds: 0 url}
    TCPClient.connect: {host: 0 host, port: 1 port}
  hit: m.httpclient.HTTPClient().fetch(URL) -> 443
  miss: m.httputil.url_concat(URL, {})
websocket websockets socketio aiohttp_sse_client sseclient:
  calls:
    connect create_connection WebSocketApp SSEClient EventSource: {url: 0 url uri, client: true, proxy: proxy}
    run_forever: {host: http_proxy_host, port: http_proxy_port}
  hit: m.connect("wss://example.com") -> 443
  miss: m.serve(print, HOST, 80)
wget gdown pooch:
  calls:
    download retrieve: {url: 0 url, output: 1 out output, access: read}
  hit: m.download(URL) -> 443
  miss: m.filename_from_url(URL)
playwright patchright pyppeteer selenium undetected_chromedriver splinter mechanize mechanicalsoup seleniumwire:
  reader: browser
  calls:
    goto get post put patch delete head fetch open visit: {url: 0 url}
    connect connect_over_cdp: {url: 0 ws_endpoint endpoint_url browserWSEndpoint, client: true}
    Remote: {url: 0 command_executor, client: true}
    launch launch_persistent_context new_context new_page: {proxy: proxy, base: base_url}
    add_script_tag add_style_tag: {url: url}
  hit: m.Chrome().get(URL) -> 443
  miss: m.Chrome().find_element("id", "q").send_keys(URL)
scrapy:
  calls:
    Request FormRequest JsonRequest: {url: 0 url}
  hit: m.Request(URL) -> 443
  miss: m.Selector(text=URL)
pandas polars geopandas dask modin pyarrow numpy xarray vaex duckdb ibis:
  calls:
    ? read_csv read_json read_table read_excel read_html read_parquet read_xml read_fwf read_feather read_orc
      read_pickle read_stata read_sas read_spss read_file read_ndjson read_ipc read_avro read_delta scan_csv
      scan_parquet scan_ndjson scan_ipc ExcelFile loadtxt genfromtxt open_dataset open_zarr
    : {source: 0 filepath_or_buffer path_or_buf io path source filename fname, access: read}
    to_csv to_json to_parquet to_excel write_csv write_parquet: {source: 0 path path_or_buf, access: write}
    read_sql read_sql_query read_sql_table to_sql read_database_uri write_database: {source: 1 con uri connection}
    sql execute query: {mentions: 0 query}
  hit: m.read_csv(URL) -> 443
  miss: m.DataFrame([URL]).to_csv("links.csv")
feedparser lxml imageio skimage cv2 fsspec smart_open rdflib rasterio fiona astropy pyquery weasyprint:
  calls:
    parse imread VideoCapture open open_files download_file PyQuery HTML: {source: 0 url uri source location}
  hit: m.parse(URL) -> 443
  miss: m.fromstring(URL)
torch torchvision tensorflow keras:
  access: read
  calls:
    download_url_to_file load_state_dict_from_url download_url load_url: {url: 0 url}
    get_file: {url: origin 1}
    hub.load: {default: "github.com:443", local: source}
  hit: m.hub.download_url_to_file(URL, "a") -> 443
  miss: m.load("example.com.pt")
nltk:
  calls:
    download: {default: 'https://raw.githubusercontent.com', access: read}
    data.load: {source: 0 resource_url}
  hit: m.data.load(URL) -> 443
  miss: m.word_tokenize(URL)
huggingface_hub datasets transformers sentence_transformers diffusers:
  defaultPort: 443
  calls:
    HfApi InferenceClient login: {host: endpoint base_url, env: HF_ENDPOINT, default: huggingface.co}
    hf_hub_download snapshot_download list_models model_info:
      {host: endpoint, env: HF_ENDPOINT, default: huggingface.co, local: local_files_only, access: read}
    upload_file upload_folder push_to_hub create_repo: {env: HF_ENDPOINT, default: huggingface.co, access: write}
    from_pretrained load_dataset SentenceTransformer pipeline:
      access: read
      source: data_files
      env: HF_ENDPOINT
      default: huggingface.co
      local: local_files_only data_files
      unlessPath: 0 model
  hit: m.hf_hub_download("a/b", "c") -> huggingface.co:443
  miss: m.AutoModel.from_pretrained("./model")
PyQt5 PyQt6 PySide2 PySide6:
  calls:
    QUrl: {source: "0"}
    connectToHost connectToHostEncrypted: {host: "0", port: "1"}
    lookupHost: {host: "0"}
    QProcess.start QProcess.startDetached QProcess.execute: {command: "0", arguments: "1", shell: line}
  hit: m.QtNetwork.QNetworkRequest(m.QtCore.QUrl(URL)) -> 443
  miss: m.QtWidgets.QLabel(URL)
pexpect:
  calls:
    spawn run: {command: 0 command, arguments: 1 args, shell: line}
  hit: m.run(f"curl {URL}") -> 443
  miss: m.run(f"echo {URL}")
invoke:
  calls:
    run sudo: {command: 0 command, shell: always}
  hit: m.run(f"curl {URL}") -> 443
  miss: m.run(f"echo {URL}")
jwt:
  calls:
    PyJWKClient: {url: 0 uri, client: true, access: read}
  hit: m.PyJWKClient(URL) -> 443
  miss: 'm.encode({"iss": URL}, "key")'
tldextract:
  calls:
    TLDExtract: {source: suffix_list_urls, access: read}
  hit: m.TLDExtract(suffix_list_urls=[URL]) -> 443
  miss: m.extract(URL)
oauthlib authlib:
  calls:
    fetch_token refresh_token revoke_token introspect_token: {url: 0 url token_url}
    register: {source: server_metadata_url}
    get post put patch delete: {url: 0 url, method: unknown, body: data json}
  hit: m.OAuth2Session("id").fetch_token(URL) -> 443
  miss: m.WebApplicationClient("id").prepare_request_uri(URL)
jsonschema:
  calls:
    resolve_remote resolve_from_url: {source: 0 uri url, access: read}
  hit: m.RefResolver("", {}).resolve_remote(URL) -> 443
  miss: 'm.validate(URL, {"$id": URL})'
bokeh altair plotly gradio:
  calls:
    pull_session push_session: {source: url}
    load: {source: 0 name}
  hit: m.client.pull_session(url=URL) -> 443
  miss: m.Chart(URL)
matplotlib seaborn:
  access: read
  calls:
    use context rc_file imread: {source: 0 style fname}
    load_dataset get_dataset_names: {default: "raw.githubusercontent.com:443"}
  hit: m.style.use(URL) -> 443
  miss: m.pyplot.title(URL)
sklearn:
  calls:
    fetch_openml: {default: "api.openml.org:443", access: read}
  hit: m.datasets.fetch_openml("iris") -> api.openml.org:443
  miss: m.feature_extraction.FeatureHasher().transform([URL])
reportlab fpdf folium:
  access: read
  calls:
    ImageReader Image drawImage drawInlineImage image GeoJson Choropleth: {source: 0 name filename data geo_data}
  hit: m.Image(URL) -> 443
  miss: m.Paragraph(URL)

# A URL that is given to one of these is only text. Being listed never keeps a local module of that name from being read.
? bs4 yaml ruamel toml tomli tomlkit orjson ujson simplejson msgpack jinja2 mako markdown markdownify markdown_it
  pydantic pydantic_settings attr attrs marshmallow click typer rich tqdm tabulate colorama termcolor loguru
  structlog pytest hypothesis mock responses respx requests_mock freezegun faker
  networkx PIL qrcode segno openpyxl xlsxwriter docx pptx pypdf fitz
  dateutil pytz arrow pendulum yarl furl hyperlink validators idna rfc3986 w3lib slugify regex chardet
  cryptography jose OpenSSL bcrypt nacl dotenv packaging setuptools flask fastapi starlette werkzeug django bottle
  uvicorn streamlit psutil tenacity backoff retry joblib more_itertools toolz html5lib bleach html2text parsel
  defusedxml xmltodict pygments netaddr icalendar feedgen pyperclip typing_extensions aiofiles six dill
: inert

# Caches and stores on this machine, fakes, text measures, desktop widgets and writers of documents
? diskcache cachetools tinydb sqlitedict lmdb aiosqlite keyring fakeredis mongomock pyfakefs factory time_machine syrupy
  rapidfuzz fuzzywuzzy thefuzz Levenshtein jellyfish textdistance unidecode ftfy emoji inflection humanize langdetect
  parse pyparsing lark libcst astroid tree_sitter jmespath jsonpath_ng glom deepdiff sortedcontainers bidict pygtrie
  marisa_trie datasketch mmh3 xxhash hashids shortuuid ulid base58 pyotp passlib itsdangerous Crypto Cryptodome argon2
  customtkinter textual prompt_toolkit questionary urwid blessed prettytable texttable
  docutils babel graphviz pydot pyvis igraph wordcloud svgwrite barcode pyqrcode pyzbar piexif mutagen eyed3 PyPDF2 pikepdf
  pymupdf pdfplumber pdfminer xlrd xlwt odf ebooklib nbformat frontmatter mistune commonmark dominate yattag markupsafe
  selectolax nh3 ics vobject uritemplate uritools purl url_normalize tld courlan protego user_agents email_validator
  cerberus voluptuous cattrs msgspec dacite json5 hjson cbor2 configobj omegaconf sqlparse sqlglot semver docopt
: inert

# Events and state within one process
? blinker pyee pubsub pydispatch psygnal reactivex rx transitions statemachine simpy pluggy traitlets
: inert
