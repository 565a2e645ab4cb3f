# The clients of clouds, model APIs and other vendors. The keys are described in python-standard.yaml.

openai:
  calls:
    call OpenAI: {host: baseURL, env: OPENAI_BASE_URL, default: "api.openai.com:443"}
    AzureOpenAI: {host: endpoint baseURL, env: AZURE_OPENAI_ENDPOINT, default: unknown}
  hit: 'new m({baseURL: URL}) -> 443'
  miss: m.toFile(URL)
"@anthropic-ai/sdk":
  calls:
    call Anthropic: {host: baseURL, env: ANTHROPIC_BASE_URL, default: "api.anthropic.com:443"}
  hit: new m() -> api.anthropic.com:443
  miss: m.toFile(URL)
"@anthropic-ai/bedrock-sdk":
  calls:
    call AnthropicBedrock: {host: baseURL, env: ANTHROPIC_BEDROCK_BASE_URL, default: "service:aws"}
  hit: new m.AnthropicBedrock() -> service:aws
  miss: m.toFile(URL)
"@aws-sdk/* aws-sdk":
  calls:
    "*Client S3 DynamoDB SQS SNS SES Lambda STS EC2 IAM SSM SecretsManager Kinesis CloudWatch CloudFormation ECS ECR":
      {host: endpoint, env: AWS_ENDPOINT_URL, default: "service:aws"}
  hit: 'new m.S3Client({region: "eu-west-1"}) -> service:aws'
  miss: 'new m.PutObjectCommand({Body: URL})'
"@google-cloud/* googleapis firebase-admin @anthropic-ai/vertex-sdk":
  calls:
    "*Client Storage BigQuery PubSub Firestore Datastore Spanner Logging VertexAI GoogleAuth AnthropicVertex initializeApp":
      {host: apiEndpoint baseURL, default: "service:gcp"}
  hit: new m.Storage() -> service:gcp
  miss: m.protos.Value.create(URL)
"@google/genai @google/generative-ai":
  calls:
    GoogleGenAI GoogleGenerativeAI: {host: httpOptions.baseUrl, default: "service:gemini"}
  hit: new m.GoogleGenAI({}) -> service:gemini
  miss: m.createPartFromText(URL)
"@azure/*":
  calls:
    "*ManagementClient SubscriptionClient": {host: endpoint, default: "service:azure"}
    "*Client": {host: endpoint 0, default: "service:azure"}
    fromConnectionString: {host: "0"}
  hit: new m.ResourceManagementClient(null, "id") -> service:azure
  miss: new m.RestError(URL)
replicate:
  calls:
    call Replicate: {host: baseUrl, default: "service:replicate"}
  hit: new m() -> service:replicate
  miss: m.validateWebhook(URL)
stripe:
  calls:
    call Stripe: {host: 1.host, default: "service:stripe"}
  hit: new m("key") -> service:stripe
  miss: m.webhooks.constructEvent(URL)
jose jwks-rsa:
  calls:
    createRemoteJWKSet: {url: "0", client: true, access: read}
    call JwksClient expressJwtSecret: {source: jwksUri, access: read}
  hit: m.createRemoteJWKSet(URL) -> 443
  miss: new m.SignJWT({}).setIssuer(URL)
octokit @octokit/rest @octokit/core:
  calls:
    Octokit: {host: baseUrl, default: "api.github.com:443"}
  hit: 'new m.Octokit({baseUrl: URL}) -> 443'
  miss: new m.RequestError(URL)
"@sentry/*":
  calls:
    init: {host: dsn, env: SENTRY_DSN}
  hit: 'm.init({dsn: URL}) -> 443'
  miss: m.setTag("page", URL)
"@supabase/supabase-js @supabase/ssr":
  calls:
    createClient createServerClient: {host: "0", default: "service:supabase"}
  hit: m.createClient(URL, "key").from("a").insert([URL]) -> 443
  miss: new m.AuthError(URL)
