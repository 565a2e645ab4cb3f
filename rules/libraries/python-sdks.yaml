# The clients of clouds, model APIs and other vendors. The keys are described in python-standard.yaml.
# A client that has one host names it. `service:NAME` is for one whose host depends on a region or an account.

openai:
  calls:
    OpenAI AsyncOpenAI Client: {host: base_url, env: OPENAI_BASE_URL, default: "api.openai.com:443"}
    AzureOpenAI AsyncAzureOpenAI: {host: azure_endpoint base_url, env: AZURE_OPENAI_ENDPOINT, default: unknown}
    base_url= api_base=: {base: "0"}
    create: {url: api_base, default: "api.openai.com:443", unlessConnected: true}
  hit: m.OpenAI(base_url=URL).responses.create(input="https://example.org") -> 443
  miss: m.APIError(URL)
anthropic:
  calls:
    Anthropic AsyncAnthropic Client: {host: base_url, env: ANTHROPIC_BASE_URL, default: "api.anthropic.com:443"}
    AnthropicBedrock AsyncAnthropicBedrock: {host: base_url, env: ANTHROPIC_BEDROCK_BASE_URL, default: "service:aws"}
    AnthropicVertex AsyncAnthropicVertex: {host: base_url, env: ANTHROPIC_VERTEX_BASE_URL, default: "service:gcp"}
  hit: m.Anthropic() -> api.anthropic.com:443
  miss: m.APIError(URL)
ollama:
  calls:
    Client AsyncClient chat generate embed pull list:
      {host: host, env: OLLAMA_HOST, default: localhost, defaultPort: 11434, unlessConnected: true}
  hit: m.Client(host=URL).chat() -> 443
  miss: m.Message(content=URL)
boto3 botocore aioboto3 aiobotocore s3fs:
  calls:
    client resource create_client S3FileSystem:
      {host: endpoint_url client_kwargs.endpoint_url, env: AWS_ENDPOINT_URL, default: "service:aws"}
    Config: {proxy: proxies}
  hit: m.client("s3") -> service:aws
  miss: m.Session(region_name="local")
google.cloud googleapiclient gcsfs gspread firebase_admin vertexai:
  calls:
    "*Client build GCSFileSystem service_account authorize initialize_app init":
      {host: client_options.api_endpoint api_endpoint endpoint_url, default: "service:gcp"}
  hit: m.storage.Client() -> service:gcp
  miss: m.storage.Blob(URL, None)
google.genai google.generativeai:
  calls:
    Client GenerativeModel list_models embed_content upload_file:
      host: client_options.api_endpoint http_options.base_url
      default: service:gemini
      unlessConnected: true
  hit: m.Client() -> service:gemini
  miss: m.types.Part(text=URL)
azure:
  calls:
    "*ManagementClient SubscriptionClient": {host: base_url, default: "service:azure"}
    "*Client": {host: account_url vault_url endpoint url 0, default: "service:azure"}
    from_connection_string from_blob_url: {host: 0 conn_str blob_url}
  hit: m.mgmt.resource.ResourceManagementClient(None, "id") -> service:azure
  miss: m.storage.blob.ContentSettings(content_type=URL)
replicate:
  calls:
    run stream Client: {host: base_url, env: REPLICATE_BASE_URL, default: "service:replicate", unlessConnected: true}
  hit: m.run("a/b") -> service:replicate
  miss: m.exceptions.ModelError(URL)
wandb:
  calls:
    init login Api: {host: host, env: WANDB_BASE_URL, default: "service:wandb"}
  hit: m.init(project="a") -> service:wandb
  miss: m.Table(columns=[URL])
kaggle kagglehub:
  calls:
    authenticate dataset_download model_download competition_download: {default: "service:kaggle"}
  hit: m.dataset_download("a/b") -> service:kaggle
  miss: m.KaggleDatasetAdapter(URL)
stripe:
  calls:
    StripeClient create retrieve list modify: {default: "service:stripe", unlessConnected: true}
  hit: m.Customer.create(url=URL) -> service:stripe
  miss: m.Webhook.construct_event(URL, "", "")
dropbox:
  calls:
    Dropbox DropboxTeam: {default: "service:dropbox"}
  hit: m.Dropbox("token") -> service:dropbox
  miss: m.files.WriteMode(URL)
kubernetes:
  calls:
    load_kube_config load_incluster_config: {default: unknown}
    Configuration: {host: 0 host}
    host=: {host: "0"}
  hit: m.client.Configuration(host=URL) -> 443
  miss: m.client.V1Pod(kind=URL)
docker:
  calls:
    DockerClient APIClient: {host: 0 base_url}
    from_env: {env: DOCKER_HOST}
    pull: {command: 0 repository, program: docker pull}
    push: {command: 0 repository, program: docker push}
  hit: m.DockerClient(base_url="tcp://example.com:2375") -> 2375
  miss: m.from_env().containers.list()
minio:
  calls:
    Minio: {host: 0 endpoint, defaultPort: 443, secure: secure, plainPort: 80}
  hit: m.Minio(HOST) -> 443
  miss: m.commonconfig.Tags(HOST)
github:
  calls:
    Github: {host: base_url, default: "api.github.com:443"}
  hit: m.Github(base_url=URL) -> 443
  miss: m.Auth.Token(URL)
slack_sdk slack:
  calls:
    WebClient AsyncWebClient: {host: base_url, default: "slack.com:443", proxy: proxy}
    WebhookClient AsyncWebhookClient: {host: 0 url}
  hit: m.WebhookClient(URL).send(text="https://example.org") -> 443
  miss: m.models.blocks.ImageBlock(image_url=URL)
sentry_sdk:
  calls:
    init: {host: 0 dsn, env: SENTRY_DSN}
  hit: m.init(URL) -> 443
  miss: m.set_tag("page", URL)
git pygit2 dulwich:
  calls:
    clone_from clone_repository clone: {command: 0 url source, program: git clone}
    ls_remote: {command: "0", arguments: rest, program: git ls-remote}
    fetch pull push: {command: "0", program: git fetch}
  hit: m.Repo.clone_from(URL, "a") -> 443
  miss: m.Repo.init("a").create_remote("origin", URL)
supabase:
  calls:
    create_client acreate_client: {host: 0 supabase_url, default: "service:supabase"}
  hit: m.create_client(URL, "key").table("a").insert([URL]) -> 443
  miss: m.ClientOptions(schema=URL)
modal:
  calls:
    run deploy remote spawn Sandbox.create: {default: "service:modal"}
  hit: m.App("a").run() -> service:modal
  miss: m.Image.debian_slim().pip_install(URL)
