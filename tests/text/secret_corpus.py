"""Made-up secrets and their harmless look-alikes. Secrets are built here so that scanners see none."""

import random
import string

_random = random.Random(7)


def chars(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=length))


def hexes(length):
    return chars(length, "0123456789abcdef")


def capitals(length):
    return chars(length, string.ascii_uppercase + "234567")


def pem_edge(word, kind="RSA "):
    return f"-----{word} {kind}PRIVATE" + " KEY-----"


def pem(kind="RSA ", line_break="\n", headers=()):
    lines = [pem_edge("BEGIN", kind), *headers, chars(64), chars(64), chars(10) + "==", pem_edge("END", kind)]
    return line_break.join(lines)


TOKENS = {
    "Honcho key": "hch-" + "v3-" + chars(40),
    "Our own token": "hmcp_" + "3f9a" * 16,
    "Honcho access token": "hch-" + "at-" + chars(32),
    "Honcho refresh token": "hch-" + "rt-" + chars(32),
    "OpenAI": "sk-" + chars(48),
    "OpenAI project": "sk-" + "proj-" + chars(40) + "_" + chars(90),
    "Anthropic": "sk-" + "ant-api03-" + chars(93),
    "OpenRouter": "sk-" + "or-v1-" + hexes(64),
    "xAI": "xai-" + chars(80),
    "Groq": "gsk_" + chars(52),
    "Perplexity": "pplx-" + chars(48),
    "Hugging Face": "hf_" + chars(34, string.ascii_letters),
    "Replicate": "r8_" + chars(37),
    "Tavily": "tvly-" + chars(32),
    "Pinecone": "pcsk_" + chars(60),
    "LangSmith": "lsv2_" + "pt_" + hexes(32),
    "NVIDIA": "nvapi-" + chars(64),
    "GitHub classic": "ghp_" + chars(36),
    "GitHub app": "ghs_" + chars(36),
    "GitHub fine-grained": "github_" + "pat_" + chars(22) + "_" + chars(59),
    "GitLab": "glpat-" + chars(20),
    "Slack bot": "xoxb-" + "1234567890-" + chars(24),
    "Slack app": "xapp-" + "1-" + chars(40),
    "AWS": "AKIA" + capitals(16),
    "AWS temporary": "ASIA" + capitals(16),
    "Google key": "AIza" + chars(35),
    "Google client": "GOCSPX-" + chars(28),
    "Google access token": "ya29." + chars(90),
    "Google refresh token": "1//0" + chars(60),
    "Stripe": "sk_" + "live_" + chars(24),
    "Stripe webhook": "whsec_" + chars(32),
    "Square": "sq0atp-" + chars(22),
    "Shopify": "shpat_" + hexes(32),
    "SendGrid": "SG." + chars(22) + "." + chars(43),
    "Brevo": "xkeysib-" + hexes(64),
    "npm": "npm_" + chars(36),
    "PyPI": "pypi-" + "Ag" + chars(80),
    "RubyGems": "rubygems_" + hexes(48),
    "DigitalOcean": "dop_" + "v1_" + hexes(64),
    "Supabase": "sbp_" + hexes(40),
    "Databricks": "dapi" + hexes(32),
    "Pulumi": "pul-" + hexes(40),
    "Docker": "dckr_" + "pat_" + chars(27),
    "Tailscale": "tskey-" + "auth-" + chars(40),
    "Vault": "hvs." + chars(90),
    "Doppler": "dp." + "pt." + chars(43),
    "Linear": "lin_" + "api_" + chars(40),
    "Notion": "ntn_" + chars(46),
    "Figma": "figd_" + chars(40),
    "Postman": "PMAK-" + hexes(24) + "-" + hexes(34),
    "Grafana": "glsa_" + chars(32) + "_" + hexes(8),
    "Atlassian": "ATATT3" + chars(180),
    "Sentry": "sntrys_" + chars(80),
    "age": "AGE-SECRET-" + "KEY-1" + capitals(58),
    "JWT": "eyJ" + chars(30) + ".eyJ" + chars(50) + "." + chars(43),
    "Telegram": "123456789" + ":AA" + chars(33),
    "Entra": "abc8" + "Q~" + chars(34),
    "PEM": pem(),
    "PEM with CRLF": pem("EC ", "\r\n"),
    "PEM in JSON": pem("", "\\n"),
    "PEM on one line": pem("OPENSSH ", " "),
    "PEM encrypted": pem(headers=("Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + hexes(32), "")),
    "PEM without its end": pem_edge("BEGIN") + "\n" + chars(64) + "\n" + chars(30),
    "PEM without its start": chars(64) + "\n" + chars(8) + "\n" + pem_edge("END"),
}

WEAK = "plum" + "-42"

# Each is a text with `§` where the secret stands, and the secret.
SECRETS = {kind: ("Use § for now.", token) for kind, token in TOKENS.items()} | {
    "token after an escaped line break": ('"first\\n§"', TOKENS["GitHub classic"]),
    "token among Chinese": ("用§吧", TOKENS["OpenAI"]),
    "Slack webhook": ("https://hooks.slack.com/services/§", "T0123/B0456/" + chars(24)),
    "Discord webhook": ("https://discord.com/api/webhooks/1234/§", chars(68)),
    "URL": ("postgres://app:§@db.example.com:5432/app", WEAK),
    "URL without a user": ("redis://:§@localhost", WEAK),
    "URL with @ in the password": ("mysql://root:§@db/app", "p@ss" + "#w0rd"),
    "URL with / in the password": ("amqp://app:§@queue/", "ab/c" + "d9"),
    "URL with a token for a user": ("https://§@example.com/repo.git", hexes(40)),
    "bearer header": ("curl -H 'Authorization: Bearer §' localhost", WEAK),
    "basic header": ("Authorization: Basic §", "ZGFuYTpw" + "bHVt"),
    "header in JSON": ('{"Authorization": "Token §"}', hexes(40)),
    "bare bearer": ("send Bearer § along", chars(32)),
    "key header": ("X-Api-Key: §\nAccept: */*", hexes(32)),
    "cookie": ("Cookie: §\nHost: example.com", f"sid={chars(20)}; theme=dark"),
    "set-cookie": ("Set-Cookie: §; HttpOnly", f"id={chars(20)}"),
    "curl cookie": ("curl -b '§' localhost", f"sid={chars(20)}"),
    "curl user": ("curl -s \\\n  -u dana:§ localhost", WEAK),
    "flag": ("deploy --password § --fast", WEAK),
    "flag with a plain word": ("deploy --password § --fast", "swordfish"),
    "flag with =": ("deploy --token=§ --fast", chars(20)),
    "mysql": ("mysql -u root -p§ shop", WEAK),
    "sshpass": ("sshpass -p '§' ssh box", WEAK),
    "docker login": ("docker login -u dana -p §", WEAK),
    "redis-cli": ("redis-cli -h box -a § ping", WEAK),
    "aws configure": ("aws configure set aws_secret_access_key §", chars(40)),
    "query string": ("https://example.com/?a=1&access_token=§&page=2", chars(20)),
    "query key": ("https://example.com/maps?key=§", chars(30)),
    "signed URL": ("https://example.com/f?sv=2024&sig=§", chars(40) + "%3D"),
    "ODBC": ("Server=db;Pwd=§;Initial Catalog=shop", WEAK),
    "Azure storage": ("AccountName=a;AccountKey=§;EndpointSuffix=example.com", chars(86) + "=="),
    "env": ("DB_PASSWORD=§", WEAK),
    "env in a sentence": ("I set DB_PASSWORD=§, then it worked.", WEAK),
    "env in backticks": ("Run `DB_PASSWORD=§` first", WEAK),
    "env with a plain word": ("PGPASSWORD=§ psql", "swordfish"),
    "env that names itself": ("POSTGRES_PASSWORD=§", "mysecret" + "password"),
    "env that looks like code": ("NO_REPLY_PASSWORD=§", "correct.horse" + "(key"),
    "quoted word that ends in key": ('password = "§"', "monkey"),
    "YAML that names itself": ("password: §", "super" + "secret"),
    "bracket that opens no call": ("password: §", "plum(" + "42x"),
    "digits": ("password: §", "123" + "456"),
    "env with symbols": ("export SMTP_PASS=§\nexport A=1", "a&b;c" + "$9(x#"),
    "env with a suffix": ("API_KEY_PROD=§", hexes(32)),
    "env token": ("DEPLOY_TOKEN=§", "swordfish"),
    "env of any key": ("MAILGUN_KEY=§", hexes(32)),
    "env, very long": ("SECRET_KEY_BASE=§ rails s", hexes(400)),
    "AWS secret": ("aws_secret_access_key = §", chars(20) + "/+" + chars(18)),
    "Dockerfile": ("ENV DB_PASSWORD §", WEAK),
    "JSON": ('{"user":"dana","password":"§","n":1}', 'two \\"words'),
    "JSON in JSON": ('"{\\"client_secret\\": \\"§\\"}"', WEAK),
    "JSON cut off": ('{"apiKey": "§', chars(12)),
    "YAML": ("db:\n  password: §\n  port: 5432", "swordfish"),
    "YAML phrase": ("passphrase: §\nport: 22", "correct horse battery staple"),
    "Kubernetes": ("- name: DB_PASSWORD\n  value: §", WEAK),
    "label of two words": ("API key: §", chars(16)),
    "next line": ("Password:\n  §", WEAK),
    "one of several fields": ("user: dana password: § port: 22", "swordfish"),
    "Markdown": ("**Password:** §", WEAK),
    "XML": ("<password>§</password>", WEAK),
    "Python": ("connect(password='§', port=1)", "swordfish"),
    "Python with a type": ('api_key: str = "§"', chars(16)),
    "Python environ": ('os.environ["APP_SECRET"] = "§"', WEAK),
    "Go": ('token := "§"', chars(24)),
    "PHP": ("define('DB_PASSWORD', '§');", WEAK),
    "Ruby": (":password => '§'", WEAK),
    "npmrc": ("//example.com/:_authToken=§", hexes(36)),
    "netrc": ("machine example.com login dana password §", "swordfish"),
    "MySQL user": ("CREATE USER dana IDENTIFIED BY '§';", WEAK),
    "PostgreSQL user": ("ALTER USER dana WITH PASSWORD '§';", WEAK),
    "Chinese": ("密码：§，谢谢", WEAK),
    "speech": ("my password is § so keep it safe", "hunter" + "2!x"),
    "speech with a place": ("The password for the guest wifi is §.", WEAK),
    "speech in quotes": ("my passphrase is “§”", "open sesame"),
    "speech of a change": ("I changed my password to § today", WEAK),
    "speech of a key": ("My API key is §", hexes(32)),
    "speech of a PIN": ("my PIN is §.", "48" + "21"),
}


def lines(text):
    """One case a line, with `⏎` for a line break."""
    return [line.replace("⏎", "\n") for line in text.strip().splitlines()]


PASSWORDS = ("Plum" + "tree42", "kq7!" + "Vr2#pz", "Summer" + "(2024)", "blue[" + "7]Fox", "hunter" + "22")
KEYS = (
    hexes(32),
    chars(40),
    chars(18) + "/" + chars(12) + "+" + chars(8),
    "550e8400-e29b-41d4-a716-" + hexes(12),
)

# Each of these is tried with each of the passwords.
PASSWORD_PLACES = lines(r"""
password: §
db:⏎  user: app⏎  password: §⏎  port: 5432
[sudo] password for dana: §
Password for 'https://dana@example.com': §
Password for user postgres: §
dana@box's password: §
Enter passphrase (empty for no passphrase): §
Enter passphrase for key '/home/dana/.ssh/id_ed25519': §
Enter PEM pass phrase: §
Retype new password: §
? Database password › §
Password (again): §
here's the password:⏎§
the wifi password is⏎§
Password for the staging box:⏎⏎§⏎⏎Thanks!
Username⏎dana⏎Password⏎§
The admin password is below.⏎```⏎§⏎```
the pw is §
db pass is §, user is root
The root password was changed to § last night.
The password I use for the bank is §.
My password's §
Set the admin password to § please
Log in with password § and tell me what you see.
user dana, password §
password - §
password -> §
§ is my password
Use § as the password.
login: dana / §
The creds are admin:§
user: dana⏎pass: §
| Password | § |
The password is **§**.
The password is `§`.
Mein Passwort ist §
Das Kennwort für den Router lautet §.
Mi contraseña es §
Mot de passe : §
A senha do wifi é §
Mijn wachtwoord is §
пароль от почты: §
我的密码是§请记住
パスワードは§です
비밀번호는 § 입니다
os.environ.get('DB_PASSWORD', '§')
os.getenv("DB_PASSWORD", default="§")
os.getenv("DB_PASSWORD") or "§"
config("SMTP_PASSWORD", default="§")
parser.add_argument("--password", default="§")
password: SecretStr = SecretStr("§")
password: Optional[str] = "§"
password: str = Field(default="§")
const password = process.env.DB_PASSWORD || '§';
const pw = process.env.DB_PASS ?? "§"
auth: { user: 'dana', pass: '§' }
ENV.fetch('DB_PASSWORD', '§')
ENV.fetch("DB_PASSWORD") { "§" }
ENV['DB_PASSWORD'] || '§'
'password' => env('DB_PASSWORD', '§'),
$db = new mysqli("localhost", "root", "§", "shop");
env::var("DB_PASSWORD").unwrap_or_else(|_| "§".into())
const PASSWORD: &'static str = "§";
let password = String::from("§");
var password string = "§"
getEnv("DB_PASSWORD", "§")
sql.Open("mysql", "app:§@tcp(db:3306)/shop")
req.SetBasicAuth("dana", "§")
System.getenv("DB_PASSWORD") ?: "§"
props.put("password", "§");
source.setPassword("§");
User.builder().password("§").build()
DriverManager.getConnection(url, "app", "§");
new NetworkCredential("dana", "§")
Dim password As String = "§"
#define WIFI_PASS "§"
char password[] = "§";
WiFi.begin("Home", "§");
requests.get(url, auth=("dana", "§"))
smtp.login("dana@example.com", "§")
if password == "§":
POSTGRES_PASSWORD: ${DB_PASSWORD:-§}
spring.datasource.password=${DB_PASSWORD:§}
DB_PASSWORD ?= §
password: |⏎  §⏎port: 22
db:⏎  password: >-⏎    §⏎  port: 22
passwords:⏎  - §
variable "db_password" {⏎  type = string⏎  default = "§"⏎}
<key>Password</key>⏎<string>§</string>
<password><![CDATA[§]]></password>
<add key="SmtpPassword" value="§" />
requirepass §
psk="§"
db.example.com:5432:shop:app:§
CREATE USER 'app'@'%' IDENTIFIED BY '§';
create user app identified by "§";
keytool -list -storepass §
sqlcmd -S db -U sa -P '§'
unzip -P '§' files.zip
ldapsearch -x -D cn=admin -w '§'
htpasswd -bc .htpasswd dana '§'
openssl rsa -in a.pem -passin pass:§
echo '§' | sudo -S ls
echo "§" | docker login -u dana --password-stdin
echo 'dana:§' | chpasswd
nmcli dev wifi connect Home password §
ConvertTo-SecureString "§" -AsPlainText -Force
$env:DB_PASSWORD = "§"
mum's ipad password is § in case I forget
btw the sudo password on the pi is §
Gmail app password: §
My old password was § and I want a stronger one
Is § a good password?
The landlord texted: wifi FlatB, pw §
Please log in as admin with the password §.
username is dana and password is §
Here are the credentials⏎user: etl⏎password:⏎§
Password (min 8 chars): §
Enter keystore password:  §
Enter password for user 'neo4j': §
Please enter the master password > §
New SMB password: §
GRAFANA_ADMIN_PASSWORD: "§"
export RESTIC_PASSWORD=§
redis-server --requirepass §
influx setup --username a --password § --force
curl --user 'elastic:§' localhost:9200
psql "postgresql://app:§@10.0.0.5/app?sslmode=require"
useradd -m dana -p §
New-LocalUser -Name dana -Password §
mount -t cifs //nas/a /mnt -o username=dana,password=§,vers=3.0
[client]⏎user=root⏎password=§
sasl.jaas.config=PlainLoginModule required username="app" password="§";
basic_auth:⏎  username: prom⏎  password: '§'
admin_password: >⏎  §⏎region: eu
master_password = "§"
DB_PASS = getenv('DB_PASS', '§')
password = env.str("DB_PASSWORD", "§")
const pass = config.get('smtp.password') || '§'
System.getProperty("db.password", "§")
.withPassword("§")
val password = sys.env.getOrElse("DB_PASSWORD", "§")
my $password = '§';
ftp.login(user="dana", passwd="§")
client.connect("10.0.0.1", username="pi", password="§")
driver.find_element(By.ID, "password").send_keys("§")
Le mot de passe du wifi est §
Lösenord: §
管理员密码：§
hey, netflix password is § if you want to watch it
Router login is admin, password: §
I can't log in. Email dana@example.com and password §
Please remember that my laptop password is §.
the db password should now be §
Our shared Dropbox password: §
pwd for the pdf: §
FYI the passcode for the Zoom call is §
Meeting ID: 812 3345 9921⏎Passcode: §
Host: db.internal⏎User: report⏎Password: §⏎Port: 5432
- **Admin password**: `§`
Your new password:⏎⏎§⏎⏎Please change it after signing in.
I typed "§" for the password and it failed
Confirm password: §
Enter new UNIX password: §
Enter Export Password: §
Password for dana@EXAMPLE.COM: §
MySQL root password [leave blank to generate]: §
The generated password for user elastic is: §
Using generated security password: §
docker run -e MSSQL_SA_PASSWORD='§' mssql
set PGPASSWORD=§&& psql
mysqldump --user=root --password='§' shop
mongo -u admin -p '§' --authenticationDatabase admin
rabbitmqctl add_user app §
az sql server create --admin-password § --name x
gpg --batch --passphrase § -c a.txt
ssh-keygen -t ed25519 -N '§'
Data Source=db;User ID=sa;Password=§;Encrypt=True
smtp_password = §
<property name="hibernate.connection.password">§</property>
<Resource username="app" password="§" />
storePassword '§'
keyPassword = "§"
stringData:⏎  db-password: §
ldap:⏎  bindPassword: |-⏎    §
DATABASES = {'default': {'USER': 'app', 'PASSWORD': '§'}}
pw = os.environ.get("ADMIN_PW", "§")
password = settings.get("password") or "§"
const { DB_PASSWORD = '§' } = process.env;
def connect(host, password="§"):
getenv('MAIL_PASSWORD') ?: '§'
viper.SetDefault("db.password", "§")
flag.String("password", "§", "the password")
cfg.Passwd = "§"
new UsernamePasswordAuthenticationToken("dana", "§")
NSString *password = @"§";
redis.Redis(host="x", password='§')
Das WLAN-Passwort ist §
Minha senha é §, não conte
Пароль: §
无线密码为§
ok the root pw for the nas is § lol
wifi: HomeNet⏎pass: §
SSID HomeNet, password §
can you ssh in? user ubuntu, password is "§"
Temporary password: § (expires in 24h)
Your one-time password is §
The password on the zip file is: §
mysql> SET PASSWORD FOR 'root'@'localhost' = '§';
ALTER ROLE app PASSWORD '§';
CREATE LOGIN app WITH PASSWORD = '§';
Enter password for keystore: §
Vault password: §
BECOME password[defaults to SSH password]: §
Enter current password for root (enter for none): §
PASSWORD="${PASSWORD:-§}"
ansible_become_pass: §
ansible_ssh_pass=§
  - MYSQL_ROOT_PASSWORD=§
kubectl create secret generic db --from-literal=password=§
helm install db bitnami/postgresql --set auth.postgresPassword=§
mongodb+srv://app:§@cluster0.example.net/db
psycopg2.connect("host=db user=app password=§ dbname=x")
db.createUser({user: "app", pwd: "§", roles: []})
System.get_env("DB_PASSWORD", "§")
Environment.GetEnvironmentVariable("DB_PASSWORD") ?? "§"
@Value("${db.password:§}")
Sys.getenv("DB_PASS", unset = "§")
local password = os.getenv("PASS") or "§"
(def db-password "§")
let password: String = "§"
private static final String DB_PASSWORD = "§";
$conn = new PDO($dsn, 'root', '§');
await page.fill('#password', '§');
cy.get('input[name=password]').type('§')
user.set_password('§')
bcrypt.hash("§", 10)
net user dana § /add
wget --user=dana --password=§ http://x/y
lftp -u dana,§ ftp.example.com
7z a -p§ out.7z dir
username admin password 0 §
password = '§'  # TODO move to env
the password i set yesterday (§) doesn't work
I tried § as password but no luck
new password will be §
Benutzer: dana⏎Passwort: §
la contraseña del wifi es §
mon mot de passe c'est §
la mia password è §
密码 §
mật khẩu là §
password:⏎⏎    §
"password" : "§",
""")
# Each of these is tried with each of the keys.
KEY_PLACES = lines(r"""
AWS Secret Access Key [None]: §
AWS Secret Access Key [****************WXYZ]: §
? Paste your authentication token: §
Enter your token (input will not be visible): §
API key (production): §
here's my API key:⏎§
Here is the token you asked for:⏎⏎§
My API key⏎§
Client ID⏎1234⏎Client secret⏎§
## Access token⏎⏎`§`
client secret is §
The webhook signing secret is §.
the key is §
my weather key: §
The token for the staging cluster is §
Try it with token § and report back.
use api key §
§ is my API key
| API key | § |
ngrok config add-authtoken §
gh secret set DEPLOY_TOKEN --body "§"
SECRET_KEY = os.environ.get("SECRET_KEY", "§")
const token = process.env.TOKEN || "§"
headers.set("X-Api-Key", "§")
client.setApiKey("§")
API_KEYS = ["§"]
api_key: >⏎  §
GITLAB_PAT=§
LABEL_STUDIO_API_KEY=§
ERROR_TRACKER_TOKEN=§
stripe_key = '§'
密钥：§
My ElevenLabs API key is §, can you test it?
here is the bearer token:⏎§
The OAuth client secret is: §
I pasted § into the API key field
Webhook secret⏎⏎§
Consumer Secret: §
API Token [leave blank to skip]: §
Enter API key for provider 'acme': §
and the secret access key is §
export DD_API_KEY=§
CI_JOB_TOKEN: §
wrangler secret put API_KEY <<< "§"
./config.sh --url https://x --token §
curl "https://api.example.com/v2/q?api_token=§"
curl -H "api-key: §" https://x
{"auths":{"r.example.com":{"auth":"§"}}}
API_KEY = os.getenv("API_KEY") or "§"
const client = new Client({ apiKey: "§" })
let token = std::env::var("TOKEN").unwrap_or("§".to_string());
hmac_secret: |-⏎  §
<ApiKey>§</ApiKey>
sure, my Mistral key is §
This is my access token:⏎§
API Key:⏎⏎§⏎⏎Does it look right?
The client secret for the prod app is §
here you go, api secret: §
Secret Access Key⏎§
Anthropic API Key [****abcd]: §
Enter your auth token (leave empty to skip): §
I'm using the token § but get a 401
Our Datadog app key is § and the site is EU
Root Token: §
Unseal Key 1: §
export CLOUDFLARE_API_TOKEN="§"
NEXTAUTH_SECRET=§
AZURE_OPENAI_KEY: §
vercel --token § deploy
fly secrets set SESSION_SECRET=§
curl -H 'X-Auth-Token: §' https://x
headers = {'api-key': '§'}
wss://stream.example.com/?token=§
JWT_SECRET = process.env.JWT_SECRET || '§'
OpenAI(api_key=os.getenv("OPENAI_API_KEY", "§"))
secret_key_base: §
encryption_key: |⏎  §
<meta-data android:name="com.google.android.geo.API_KEY" android:value="§"/>
Mapbox.accessToken = '§';
refresh token was §
Here's the key for the weather API: §
my openweather api key is this: §
API token → §
Paste an API key: §
export const API_KEY = `§`;
curl -H "x-functions-key: §" https://x
curl -H "Ocp-Apim-Subscription-Key: §" https://x
curl -H "PRIVATE-TOKEN: §" https://x
https://api.example.com/v1/data?appid=§
https://api.example.com/v1/data?apikey=§&q=x
Secret key⏎§
the secret they gave me was §
App secret:⏎⏎```⏎§⏎```
Twilio auth token - §
genai.configure(api_key="§")
const apiKey = import.meta.env.VITE_KEY ?? '§'
jwt.sign(payload, "§")
app.secret_key = b'§'
kubeadm join 10.0.0.1:6443 --token §
client-key-data: §
PrivateKey = §
token: !secret §
[default]⏎aws_session_token=§
Access key secret: §
Personal access token (classic): §
I regenerated the token, the new one is §
this is the bot token § don't share it
mi clave de API es §
Der API-Schlüssel lautet §
""")

SECRETS |= {
    f"{place} {number}": (place, secret)
    for places, secrets in ((PASSWORD_PLACES, PASSWORDS), (KEY_PLACES, KEYS))
    for place in places
    for number, secret in enumerate(secrets)
} | {
    "YAML block of several lines": (
        "secret: |\n  §\nport: 22",
        f"{chars(40)}\n  {chars(40)}\n\n    {chars(8)}",
    ),
    "YAML block of words": ("password: |\n  §\nport: 22", "correct horse battery"),
    "key of short words and digits": ("weather_key: §", "abc123" + "def456ghi789"),
    "indented INI": ("[share]\n    password = §", "swordfish"),
    "INI fields on one line": ("user = dana, password = §", "Secret" + "123!"),
    "speech of joined words": ("My password is §", "correct-horse-" + "battery"),
    "speech with a sign": ("my password = §", "swordfish"),
    "Laravel": ("APP_KEY=§", f"base64:{chars(43)}="),
    "ElevenLabs": ("Use § for now.", "sk_" + hexes(48)),
    "Mailchimp": ("Use § for now.", hexes(32) + "-us" + "12"),
    "Terraform Cloud": ("Use § for now.", chars(14) + ".atlas" + "v1." + chars(60)),
    "card in groups": ("Put it on §, thanks.", "4111 1111 " + "1111 1111"),
    "card with hyphens": ("§", "5555-5555-" + "5555-4444"),
    "card before its expiry date": ("§ 12/29", "4242 4242 " + "4242 4242"),
    "card without spaces": ("my visa is §.", "40128888" + "88881881"),
    "card in a sentence": ("It is §", "41111111" + "11111111"),
    "card in JSON": ('{"card_number": "§"}', "60111111" + "11111117"),
    "card among Chinese": ("卡号§谢谢", "62000000" + "00000005"),
    "American Express": ("It is §", "3782 822463 " + "10005"),
    "card's code": ("exp 12/29, CVV §", "7" + "37"),
    "PIN with a place": ("The PIN for my debit card is §", "48" + "21"),
    "PIN in a field": ("PIN: §", "482" + "193"),
    "PIN without a verb": ("ATM pin §", "90" + "42"),
    "PIN with a letter": ("my bank pin is §", "B48" + "21"),
    "PIN with a letter, in a field": ("PIN: §", "4821" + "b"),
    "PIN like a password": ("The PIN code for the safe is §.", "plum" + "42"),
    "SQL without its start": ("it fails at identified by '§' with 1064", "hunter" + "2x"),
    "end of SQL": ("  identified by '§';", "sunflower"),
    "name and value in tight JSON": ('{"name":"DB_PASSWORD","value":"§"}', "hunter" + "2x"),
    "speech of dotted words": ("The wifi password is §", "Fluffy" + ".Cat"),
    "token after an aside": ("my token, in case you need it:\n\n```\n§\n```", chars(20)),
    "token with a bracket": ("token: §", "k3J9(" + "xQ2mZ7pL0w"),
    "one-time code": ("The token is §.", "481" + "516"),
    "speech of a plain word": ("The wifi password is §.", "sunflower"),
    "backup codes": ("Backup codes: §", "8f3k-2m9x " + "7q1w-5e8r"),
    "seed phrase": ("My seed phrase is: §", "ripple lunar " * 5 + "cactus velvet"),
}

# Passwords that are shaped like something else.
SECRETS |= {
    f"{place} {secret}": (place, secret)
    for place in ("password: §", 'password = "§"', "DB_PASSWORD=§", "My password is §.")
    for secret in (
        *("1990-05-17", "12.05.1990", "john@home.com", "Blue7.png", "wpa2home", "v2024"),
        *("&sunshine", "@sunshine", "BIG_RED_DOG1", "q/werty1"),
    )
} | {"password like a file": ("password: §", "Blue" + ".png")}

HARMLESS = [
    hexes(32),
    f"commit {hexes(40)}",
    f"sha256:{hexes(64)}",
    f'"integrity": "sha512-{chars(86)}=="',
    f"cache_key={hexes(32)}",
    f"public_key: {chars(44)}",
    f"next_page_token={chars(20)}",
    f"ssh-ed25519 {chars(68)} dana@laptop",
    f"-----BEGIN PUBLIC KEY-----\n{chars(64)}\n-----END PUBLIC KEY-----",
    f"-----BEGIN CERTIFICATE-----\n{chars(64)}\n-----END CERTIFICATE-----",
    f"A key file starts with {pem_edge('BEGIN')} and goes on from there.",
    "pk_" + "live_" + chars(24),
    *lines(r"""
550e8400-e29b-41d4-a716-446655440000
session_id=550e8400-e29b-41d4-a716-446655440000
password = get_password()
password = os.environ["DB_PASSWORD"]
password = input("Password: ") + "!"
password = self.password
password = None
connect(user=user, password=password)
connect(password=given, port=1)
if password == other:
token: str
password: str | None = None
password: SecretStr
api_key: Optional[str] = None
const apiKey = process.env.API_KEY;
token = tokens[0]
access_token = Column(String(255))
client_secret = secrets.token_hex(32)
def load(path, password=None):
token: OAuth2Token
client_secret: Mapped[str | None]
login({password: newPassword})
The token is **removed** first.
The bearer responsibilities are listed.
token = lexer.next_token()
max_tokens=100
token_count: 123456
eos_token = "</s>"
tokenizer = "cl100k_base"
password_min_length = 12
PASSWORD_FILE=/run/secrets/db
PWD=/home/dana/project
DB_PASSWORD=${DB_PASSWORD}
DB_PASSWORD=$DB_PASSWORD
DB_PASSWORD=
API_KEY=<your key here>
API_KEY=your-api-key-here
OPENAI_API_KEY=sk-...
token: ${{ secrets.GITHUB_TOKEN }}
password: "{{ vault_password }}"
password: ********
password: required
{"password": ""}
{"password": "Enter your password"}
{"has_password": "yes"}
Authorization: Bearer $TOKEN
Authorization: Bearer <token>
Authorization: Bearer YOUR_ACCESS_TOKEN
headers = {"Authorization": f"Bearer {token}"}
postgres://app:${PASSWORD}@db/app
https://example.com:8443/users/@dana
https://example.com/?q=password&page=2
ssh://git@example.com:22/repo.git
git@example.com:dana/repo.git
mysql -u root -p shop
docker run -p 8080:80 -u 1000:1000 app
docker login --password-stdin
Use the --password flag to set it.
sorted(rows, key=len)
primary_key=True
issue_key: PROJ-1234
<input type="password" name="password">
ssh -i <private key> box and then log in
sk-learn-pipeline-tutorial-2024
task-force-meeting-notes-from-20240101
hf_hub_download(repo)
Honcho keys start with hch- and GitHub's with ghp_.
the password policy
the secret is to rest the dough
The secret: patience.
My password is too short.
The password is case-sensitive.
The password is 12 characters long.
The password is SHA-256 hashed.
Password: must be at least 8 characters
I forgot my password to the bank.
The key is C major.
Send the token to user123 today.
My secret: 5-minute naps
OPENAI_API_KEY= then restart
http://localhost:3000,dana@example.com
sig = binascii.b2a_base64(digest)
A token of my thanks: flowers
The bearer of bad news
Basic understanding of authorization: basic concepts first
Favourite cookie: chocolate chip
First pass: tokenise
My boarding pass: 14C
We toured Asia in 2023.
data: 1,2,3
naïve 🐝 日本
access_secret: &[u8]
fn open(password: &str, secret_key: &'a SecretKey, api_key: Option<String>) {
password: Vec<u8>,
private_key: *const c_char,
secret_key: [u8; 32],
let password = matches.value_of("password");
let password = std::env::var("PASSWORD")?;
password := os.Getenv("PASSWORD")
Password: cfg.DB.Password,
password: []byte(given),
private_key: ed25519.Ed25519PrivateKey, other: int
def derive(password: ReadableBuffer, salt: bytes):
credentials: List[VirtualCredential]
password: Annotated[Text | None, Field()]
password = Column(String(255))
password: varchar(255)
password: String(64)
password = generate(16)
password = argv[1]
password: Some(given)
this.password2 = options.password2;
self.user, self.password = user, password
const password = answer;
my $pwd = $ftp->pwd;
$password = $_POST['password'];
password: @password
print(f"password={password!r}")
exports.LONG_PASSWORD = 0x00000001;
ER_MUST_CHANGE_PASSWORD = 1820
{radio:!0,password:!0,image:!0}
{ctrlKey:0,shiftKey:0,altKey:0,metaKey:0,getModifierState:En}
if(e.key===`Escape`)close()
op_key = key.get_op_key("wrapKey")
RegEnumKey = win32api.RegEnumKey
const TOKEN = /^[a-z0-9]+$/;
Token: "#f8f8f2"
SECRET_KEY=settings.SECRET_KEY,
AUTH=basic
API_KEY_HEADER = "X-Api-Key"
HEADER_API_KEY = "X-API-Key"
apiKey: "OPENAI_API_KEY"
{"password": "string"}
{"password": "Mot de passe"}
{"password": "Password must have 8 characters"}
fields = ("password", "last_login")
data.get("password", "")
data.get("token", "missing")
os.environ.get("PASSWORD_FILE", "/run/secrets/db")
os.environ.get("API_KEY", "your-api-key")
if token == "(":
${DB_PASSWORD:?must be set}
${DB_PASSWORD:-}
postgresql://user:password@localhost/db
s3_key = 'uploads/a.pdf'
s3_key = "reports/2024/q1-summary-final.xlsx"
S3_KEY=backups/db-2024-01-01.tar
redis_key = "user:12345:profile:v2"
translation_key: checkout.step2.title
private_key = "certs/server.pem"
key: user-profile-2024-v2
key: Ctrl+Shift+F12
password:⏎  type: string
password:⏎  valueFrom:⏎    secretKeyRef: db
if not password:⏎    return
if token:⏎    step2()
password: >⏎  The password to use for the registry.
secrets:⏎  - db_password2
tokens = ["hello1", "world2"]
Set the LED pin to GPIO13
The reset pin is D4, and the data pin is 13.
const int LED_PIN = 13;
Pin to 3.11 for now.
The token is ERC-20
The token is BEP20, not TRC20.
The next token is "while".
The key is F#m7.
The suspect was identified by 'Officer Smith'.
The user was identified by name.
The password is stored in 1Password.
Password for the wifi: ask Dana
Failed password for root from 10.0.0.1 port 22
Reset password for user: dana@example.com
The password was changed 2024-03-01.
The password is bcrypt-hashed.
What is my password?
I changed my password to something longer.
Use password auth or OAuth2 instead.
The key is to practise 30min a day.
My secret is 2 eggs and butter.
Here's the key point:⏎Practise.
Key⏎README.md
The API key is in .env.local
Sign in with the password or "Continue with Google".
The season pass is $120.
My ski pass is 2024/25.
login: https://example.com/login
Mein Passwort ist zu kurz.
密码是什么
sk-ssh-ed25519-cert-v01@openssh.com
The seed phrase is the list of words that your wallet gave you when you first set the thing going
1234 5678 9012 3456
4111 1111 1111 1112
order number 4111 1111 1111 1111
seed = 4111111111111111
0.4111111111111111 per card
aaaaaaaa-4111-1111-1111-111111111111
Call +49 151 2345 6789
2021 2022 2023 2024
@type password: L{bytes}
updateSecret(newSecret: Buffer)
prompt = "{}'s password: ".format(user, "x")
Ed25519PublicKey = ed25519.Ed25519PublicKey
ssl:443:privateKey=key.pem:certKey=crt.pem
pub fn decrypt(private_key: &RsaPrivateKey, passphrase: Option<&[u8]>) {}
let pair: Dh<Private> = dh.generate_key()?; what does this do
shared_secret: [u8; KEY_LEN],
api_key: Secret<String>,
secret_key: &mut [u8]
func New(apiKey string, secret []byte) *Client {
AccessToken: tok.AccessToken,
private final char[] password;
this.apiKey = Objects.requireNonNull(apiKey);
fun login(password: CharSequence): Token
let password: Binding<String>
clientSecret?: string;
password: formData.get('password'),
token: jwt.sign(payload, secret),
password = serializers.CharField(write_only=True)
api_key = st.text_input("API key", type="password")
secret_key: SecretBytes = Field(...)
password = b64decode(blob)
access_token, refresh_token = tokens
password: Faker::Internet.password
$apiKey = config('services.acme.key');
password: ${{ secrets.DB_PASSWORD }}
password: "{{ lookup('env', 'PW') }}"
tokenSecretRef: vault-token-v2
API_KEY=$1
export TOKEN="$(gh auth token)"
password TEXT NOT NULL DEFAULT ''
gcs_key = "raw/2025/01/events-0001.jsonl.gz"
file_key: invoices/INV-2024-0093.pdf
metric_key = "p99_latency_ms_5m"
project_key: DATA2024
"enterPassword": "Type your password here"
I need a password for my new NAS2 box.
The password is too long for bcrypt.
The password is unknown.
The password is changed every 90 days.
My password is now 20 characters.
The password for the archive is in the email from 3/14.
The API key is read-only.
The token is an NFT.
The token is TRC-20 USDT.
The refresh token is 7-day.
The secret is MSG.
The key is B-flat.
The license key is on the box.
The trigger pin is GPIO23 and the echo pin is GPIO24.
Change the PWM pin to D9
Cells are identified by 'row-col' strings.
The painting was identified by "Dr. Okafor".
We pass utf8mb4 as the charset.
Day pass: 12EUR
Password strength: 4/5
Secret Santa budget is $25.
My library card is 2900 1234 5678 90
The SD card is 128GB.
Phone: +44 7700 900123
Order 4024-0071-3562-9981 shipped
```json⏎{"private": true}⏎```
```xml⏎<module>⏎  <private>yes</private>⏎</module>⏎```
<user_info>⏎  <role>admin</role>⏎</user_info>⏎Convert this to JSON
cancelToken: defaultToConfig2,
const password = utils$1.getProp(auth, 'password');
if (typeof this.password === 'function') {
passwords = {'conn_pass': sshpass, 'become_pass': becomepass}
$password = [NullString]::Value
%wheel ALL=(ALL) NOPASSWD: ALL
API_KEY=parser.get('default', 'key'),
aws_secret_key: @SECRET_KEY
keyring.set_password("system", "dana", given)
require_setting("cookie_secret", "secure cookies")
fn sign(key: &PKey<Private>, secret: &SecretString) -> Result<Vec<u8>> {
let key: EcKey<Private> = EcKey::generate(&group)?;
client_secret: Option<&str>,
pub password: Zeroizing<String>,
api_token: impl Into<String>,
Password string `json:"password" validate:"required"`
secretKey := make([]byte, 32)
private val apiKey: String by lazy { load() }
String password = request.getParameter("password");
var token = await GetTokenAsync(scopes);
password: Joi.string().required(),
accessToken: string | undefined;
refreshToken: res.data.refresh_token,
password: req.body.password
const secret = crypto.randomBytes(32).toString('hex');
password = getpass.getpass()
self.api_key = api_key or os.environ["API_KEY"]
password: constr(min_length=8)
token = request.headers.get("Authorization").split()[1]
:param password: the user's password
@param apiKey API key issued by the dashboard
password (str): Password for the account
api_key: Your key from the console
password: <%= ENV['DB_PASSWORD'] %>
password: !vault |
existingSecret: postgres-credentials
passwordKey: postgres-password
secretKey: tls.key
read -s -p "Password: " PASSWORD
PASSWORD=$(openssl rand -base64 24)
TOKEN=`cat token.txt`
SELECT id, password FROM users WHERE token = ?
ssm_key = "/prod/app/db2/password"
cache.set(key="orders:2024:page3", value=rows)
thumbnail_key: media/img_20240101_1200.webp
sort key: created_at#2024
"reset_password": "Reset your password",
"passwordTooShort": "At least 8 characters"
I reset my password yesterday at 10am.
The password is wrong again.
My password is expiring.
The wifi password is on the fridge.
The password is printed on label #2.
The password prompt is GTK3.
The password hash is bcrypt12 rounds.
Password requirements:⏎8-64 characters
My password manager is KeePassXC.
The API key is invalid (401).
The access token is valid for 3600s.
The token is SPL-2022.
The governance token is UNI-V3.
The session token is HttpOnly.
The secret is 70% hydration.
The key is in locker B12.
The primary key is order_id2.
The shortcut key is Cmd+Shift+4.
Set the chip select pin to GPIO5.
The interrupt pin is PB12.
Pin: A0
She was identified by 'Badge 4471' in the report.
Rows are identified by 'uuid4'.
My rail pass is valid until 2025-06-01.
All 1432 tests pass (12.5s)
Flight BA2490, seat 14C, booking ref X7K2PQ
The graphics card is RTX4090.
Invoice 4532 0151 1283 0367 is overdue
Serial: 4485-1234-0000-1111
<package><name>x</name><private>true</private></package>
My config has `<private>false</private>` in it.
Parse this: <user_info><id>7</id><email>a@b.c</email></user_info>
PASS: addr2line -f option
We pass stage1_args to each step.
<a href="next.html" accesskey="n">
const { token: token2 } = await signIn();
NULL_PASSWORD = 1<<8,
:param passphrase: (optional) used to decrypt
Add Dana's key B1D2BD1375BECB784CF4F8C4D73CF638C53C0000
blob://DefaultAzureCredential@account
postgresql://<user>:<password>@<host>/<name>
5430 5431 4111 1111 1111 1111 5432 5433
func Login(user string, password string) error {
pub secret: Option<Box<dyn Secret>>,
pub api_key: Cow<'static, str>,
token: Arc<Mutex<Token>>,
val password: CharArray = console.readPassword()
var password: String? = nil
public string Password { get; set; } = string.Empty;
password: z.string().min(8),
password: { type: String, required: true },
password = forms.CharField(widget=forms.PasswordInput)
const [password, setPassword] = useState('');
<Input password={password} onChange={e => setPassword(e.target.value)} />
password: hashedPassword
password: await bcrypt.hash(pw, 10)
password = params[:password]
validates :password, length: { minimum: 8 }
api_key = var.api_key
password = random_password.db.result
password = data.vault_generic_secret.db.data["password"]
secret_key = aws_iam_access_key.ci.secret
secretName: tls-cert-2024
secret: my-app-tls
key: ${{ runner.os }}-node-v18
token = strtok(NULL, ",");
char *password = argv[2];
std::string password = read_line();
UPDATE users SET password = $1 WHERE id = $2
UPDATE users SET password = crypt(:pw, gen_salt('bf'))
password VARCHAR(255) NOT NULL,
api_key CHAR(36) UNIQUE,
password_hash = "argon2id"
token_type: Bearer
object_key = "2024/05/01/8f14e45f.jpg"
blob_key = "exports/9b2c1d0e7f3a4b5c6d7e8f90.parquet"
const STORAGE_KEY = 'todo-app-v2-settings';
license_key: MIT
ssh_key: id_ed25519
private_key: id_rsa
access_token: expires in 3600 seconds
Error: invalid password: too short
password: must contain 1 digit
The password is 16+ chars now.
The password is base64-encoded.
My password is in Bitwarden.
The password was 8-12 characters.
The token is USDC.
The token is 1INCH on mainnet.
The token was JWT-based.
The API key is per-project.
The key is 256-bit.
the key is Win+R
The pin is PA5 on the STM32.
Connect pin 1234 of the backplane
Move the pin to 1600 Pennsylvania Avenue
My bus pass is Zone1-3.
The pass is 2500m high.
pass: 12, fail: 3
Password policy v2.1 is attached.
Token limit: 128000
Cost per token: $0.00002
token 1234567 expired
The secret ingredient is Grandma's #1 sauce.
Victoria's Secret: 30% off
The body was identified by "dental records".
Key takeaways:⏎1. Ship it
Forgot password?⏎Sign-up2day
Tracking: 9400 1000 0000 0000 0000 00
ISBN 978-3-16-148410-0
IBAN DE89 3704 0044 0532 0130 00
card id 1234567890123456
timestamp=1700000000000000 for the card
git checkout feature/password-reset-2
ERROR 1045 (28000): Access denied for user 'root'@'localhost' (using password: YES)
FATAL: password authentication failed for user "app"
passwd: password updated successfully
PasswordAuthentication no
auth: OAuth2PasswordBearer
credentials: 'same-origin'
credentials: "include"
cookie: { maxAge: 60000 }
signing_key: Ed25519
gpg: key 3B4FE6ACC0B21F32: public key imported
The host key is SHA256:nThbg6kXUpJWGl7E1IGOCspRomTxdCARLviKw6E5SY8
密码不能少于8位
Das Passwort ist 12 Zeichen lang.
The password is incorrect.
My password is terrible.
The password is mandatory.
My pin is GPIO13, and the SD card pin is D10.
My pin is loose.
identified by 'Officer Smith'
private_key: server.pem
GOOGLE_APPLICATION_CREDENTIALS=key.json
password: *db_password
"""),
]
