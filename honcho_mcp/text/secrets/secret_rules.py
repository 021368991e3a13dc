"""What secrets look like. Patterns are RE2, so no text can make them slow."""

from enum import Enum, auto
from typing import NamedTuple

from honcho_mcp.text.secrets.secret_values import KEY_WORDS, PASSWORD_WORDS


class Connective(Enum):
    """What joins a name to its value. The looser it is, the more the value must look like a secret."""

    FIELD = auto()  # `password: x`
    QUOTED = auto()  # `setPassword("x")`, where anything but a string is code
    ELEMENT = auto()  # `<password>x</password>`
    BLOCK = auto()  # `password: |`
    LIST = auto()  # `api_keys = ["x", "y"]`
    SPOKEN = auto()  # "my password is x"
    LINE = auto()  # the value has the next line to itself
    BESIDE = auto()  # "with password x"

    def rule(self, hint: str, pattern: str) -> "Rule":
        return Rule(hint, pattern, self)


class Rule(NamedTuple):
    """`pattern` is compiled and run only if the short pattern `hint` is found in the text in lower case."""

    hint: str
    pattern: str
    link: Connective | None = None


# A token also starts after an underscore, an escaped line break or a percent-encoded character.
_START = r"(?:\b|_|\\[nrt]|%[0-9A-F]{2})"
_ALNUM = "[A-Za-z0-9]"
_BASE64 = "[A-Za-z0-9+/=]"
_HEX = "[a-f0-9]"
_URL_SAFE = r"[\w-]"
_LINE_BREAK = r"(?:[ \t]*(?:\r?\n|(?:\\+r)?\\+n)[ \t>]*)"
_PEM_LABEL = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{3,5}"
_ARGUMENT = r"""(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`-][^\s"'`]*))"""
_OTHER_ARGUMENTS = r"(?:[ \t]+(?:\\\r?\n)?[^\s|;&]*){0,24}?[ \t]"
_STRING = r"""(?:"[^"\n]*"|'[^'\n]*')"""
_LITERAL = r"""(?:"([^"\n]+)"|'([^'\n]+)')"""
_PIN = "pin(?:[ _]?(?:code|number))?"
# "The password for the guest wifi is"
_FOR_WHAT = r"(?: (?:for|to|on|of|at|in|I|we|you)(?: [\w.@'’/-]+){1,5}?)?"


def _token(prefixes: str, rest: str) -> Rule:
    choices = prefixes.replace(".", r"\.").replace(" ", "|")
    return Rule(choices.lower(), f"{_START}((?:{choices}){rest})")


# Tokens that their issuer marks. The group is the secret.
TOKENS = (
    _token("hch-", rf"(?:(?:at|rt|v\d+)-{_URL_SAFE}{{6,}}|{_URL_SAFE}{{20,}})"),  # Honcho
    _token("hmcp_", "[0-9a-f]{64}"),  # Our own HTTP server
    _token("sk-", rf"{_URL_SAFE}{{20,}}"),  # OpenAI, Anthropic, OpenRouter, DeepSeek
    _token("xai- gsk_ pplx- hf_ r8_ npm_", f"{_ALNUM}{{30,}}"),  # xAI, Groq, Perplexity, Hugging Face...
    _token("tvly- pcsk_ lsv2_ nvapi-", f"{_URL_SAFE}{{28,}}"),  # Tavily, Pinecone, LangSmith, NVIDIA
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}"),
    _token("glpat- glrt- gldt- glptt-", rf"{_URL_SAFE}{{20,}}(?:\.\w{{2}}\.\w{{9}})?"),  # GitLab
    _token("xox", rf"[a-z](?:\.xox[a-z])?-{_URL_SAFE}{{10,}}"),  # Slack
    _token("xapp-", rf"\d-{_URL_SAFE}{{10,}}"),
    Rule("akia|asia", rf"{_START}((?:AKIA|ASIA)[A-Z0-9]{{16}})\b"),  # AWS
    _token("AIza GOCSPX- ya29. 1//0", rf"(?:c\.)?{_URL_SAFE}{{24,}}"),  # Google
    Rule("k_live_|k_test_", rf"{_START}([sr]k_(?:live|test)_{_ALNUM}{{16,}})"),  # Stripe
    _token("whsec_", f"{_BASE64}{{24,}}"),
    _token("sq0atp- sq0csp-", f"{_URL_SAFE}{{22,}}"),  # Square
    _token("shpat_ shpss_ shpca_", f"{_HEX}{{32,}}"),  # Shopify
    _token("SG.", rf"{_URL_SAFE}{{20,}}\.{_URL_SAFE}{{30,}}"),  # SendGrid
    _token("xkeysib- pypi-Ag", f"{_URL_SAFE}{{40,}}"),  # Brevo, PyPI
    _token("rubygems_ dop_v1_ doo_v1_ sbp_ dapi pul-", f"{_HEX}{{32,}}"),  # ...Supabase, Databricks, Pulumi
    _token("dckr_pat_ sb_secret_ tskey- hvs. hvb.", f"{_URL_SAFE}{{24,}}"),  # Docker...Tailscale, Vault
    _token("dp.pt. dp.st.", rf"(?:\w+\.)?{_ALNUM}{{40,}}"),  # Doppler
    _token("lin_api_ ntn_ nfp_", f"{_ALNUM}{{36,}}"),  # Linear, Notion, Netlify
    _token("figd_ PMAK- NRAK- glsa_", f"{_URL_SAFE}{{27,}}"),  # Figma, Postman, New Relic, Grafana
    _token("ATATT3", r"[\w=-]{40,}"),  # Atlassian
    _token("sntrys_ sntryu_ glc_ ops_eyJ", r"[\w+/=]{40,}"),  # Sentry, Grafana Cloud, 1Password
    _token("sk_ secret_ csk- phx_ fo1_ vcp_", f"{_ALNUM}{{40,}}"),  # ElevenLabs, Notion, Cerebras, PostHog...
    _token("pscale_pw_ pscale_tkn_ pat-na1- pat-eu1-", f"{_URL_SAFE}{{32,}}"),  # PlanetScale, HubSpot
    _token("fm2_", f"{_BASE64}{{60,}}"),  # Fly.io
    Rule(r"\.atlasv1\.", rf"({_ALNUM}{{14}}\.atlasv1\.{_URL_SAFE}{{40,}})"),  # Terraform Cloud
    Rule(r"[0-9a-f]-us\d", rf"\b({_HEX}{{32}}-us\d\d?)\b"),  # Mailchimp
    _token("AGE-SECRET-KEY-1", "[A-Z0-9]{50,}"),
    _token("eyJ", rf"{_URL_SAFE}{{8,}}\.{_URL_SAFE}*(?:\.?{_URL_SAFE}){{8,}}"),  # JWT and JWE
    Rule(":aa", rf"(\d{{8,}}:AA{_URL_SAFE}{{30,}})"),  # Telegram
    Rule("q~", r"([\w~.-]{3}\dQ~[\w~.-]{31,})"),  # Microsoft Entra
    Rule("hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    Rule("/api/webhooks/", rf"discord(?:app)?\.com/api/webhooks/\d+/({_URL_SAFE}{{30,}})"),
)
# Places that hold a token, or else a long word.
LIKELY_TOKENS = (
    Rule("bearer ", r"(?i)\bbearer +([\w.~+/-]{15,}[\w+/-]=*)"),
    Rule("://", rf"://({_URL_SAFE}{{20,}})@\w"),
)

# Places that hold nothing but a secret, or a placeholder for one. The group that matched is the secret.
PLACES = (
    # A key that was cut off ends where the text stops looking like one.
    Rule(
        "private key",
        rf"(-{{3,5}} ?BEGIN {_PEM_LABEL}"
        rf"(?:{_LINE_BREAK}+(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]*)*"
        rf"(?:(?:{_LINE_BREAK}|[ \t])*{_BASE64}{{16,}})+"
        rf"(?:(?:{_LINE_BREAK}|[ \t])*(?:{_BASE64}+(?:{_LINE_BREAK}|[ \t])*){{0,2}}-{{3,5}} ?END {_PEM_LABEL}"
        rf"|{_LINE_BREAK}{_BASE64}+(?:=|\z))?)",
    ),
    Rule(
        "private key",
        rf"((?:{_BASE64}{{16,}}{_LINE_BREAK}+)+"
        rf"(?:{_BASE64}+{_LINE_BREAK}+){{0,2}}-{{3,5}} ?END {_PEM_LABEL})",
    ),
    Rule("private-lines:", rf"Private-Lines: \d+\s+({_BASE64}{{16,}}(?:\s+{_BASE64}{{16,}})*)"),
    Rule("://", r"""://[^\s:/?#\["<>]*:(\d*(?:[^\s\d/"<>,][^\s/"<>]*)?)@[\w\[$<{]"""),
    # People paste passwords that hold a slash without encoding it. After a port, a slash starts the path.
    Rule("://", r"""://[\w.-]*:(\d*[^\s\d/@"<>,)\]?#${:][^\s/@"<>]*/[^\s@"<>:]*)@\w"""),
    Rule(
        "authorization",
        r"""(?i)authorization\\?["']?\]?[ \t]*[:=,][ \t]*\\?["']?"""
        r"(?:basic|bearer|token|bot|api-?key|ntlm|negotiate)"
        r" +([\w.~+/=:-]*(?-i:[\d=_-]|[a-z][A-Z])[\w.~+/=:-]*[\w=]|[a-z]{16,})",
    ),
    Rule("cookie", r"""(?i)\bcookie["']?:[ \t]*["']?([\w.-]+=[^\s;"'\\]+(?:; ?[\w.-]+=[^\s;"'\\]*)*)"""),
    Rule("curl", rf"""\bcurl{_OTHER_ARGUMENTS}(?:-b|--cookie) +["']?([\w.-]+=[^\s"']+(?: \S+=[^\s"']*)*)"""),
    Rule("curl", rf"""\bcurl{_OTHER_ARGUMENTS}(?:-u|--user)[ =]?["']?[^\s:"']*:([^\s"'`]+)"""),
    Rule("mysql|mariadb|7z", rf"\b(?:mysql|mariadb|7z)\w*{_OTHER_ARGUMENTS}-p{_ARGUMENT}"),
    Rule("sshpass", rf"\bsshpass +-p *{_ARGUMENT}"),
    Rule(
        " login |mongo",
        rf"\b(?:(?:docker|podman|az) login|mongo(?:sh|dump|restore)?){_OTHER_ARGUMENTS}-p +{_ARGUMENT}",
    ),
    Rule("redis-cli", rf"\bredis-cli{_OTHER_ARGUMENTS}-a +{_ARGUMENT}"),
    Rule("machine ", r"\bmachine \S+\s+login \S+\s+password (\S+)"),
    Rule(
        "identified ",
        r"""(?:(?i:\b(?:user|role|grant)\b(?: +\S+){1,8}?\s+identified|['"`]\s+identified)|IDENTIFIED)"""
        r"""(?i: (?:with \w+ )?by) (?:'([^'\n]+)'|"([^"\n]+)"|(\w*\d\w*))""",
    ),
    Rule("identified by '", r"(?im)\bidentified by '([^'\s]+)'(?:;|\r?$)"),
    Rule("password '", r"(?i)\b(?:with|encrypted|login|(?:user|role) \w+) password '([^'\n]+)'"),
    Rule("set password ", rf"(?i)\bset password (?:for \S+ )?= (?:password\()?{_LITERAL}"),
    Rule(r"@tcp\(", r"\w:([^\s:@]+)@tcp\("),
    Rule("sqlplus", r"\bsqlplus (?:-\w+ )?\w+/([^\s@]+)"),
    Rule(r":(?:5432|\*):", r"(?m)^[\w.*-]+:(?:5432|\*):[\w*-]+:[\w-]+:(\S+)\r?$"),  # .pgpass
    Rule("sqlcmd|zip |mosquitto_", rf"\b(?:sqlcmd|zip|unzip|mosquitto_\w+){_OTHER_ARGUMENTS}-P +{_ARGUMENT}"),
    Rule("ldap", rf"\bldap(?:search|add|modify|whoami){_OTHER_ARGUMENTS}-w +{_ARGUMENT}"),
    Rule("htpasswd ", rf"\bhtpasswd -[a-mo-zA-Z]*b[a-mo-zA-Z]* \S+ \S+ {_ARGUMENT}"),
    Rule("smbclient", rf"""\bsmbclient{_OTHER_ARGUMENTS}-U ?["']?[^\s%]+%([^\s"']+)"""),
    Rule(" pass:", r""" -pass(?:in|out|word)? pass:([^\s"'`]+)"""),
    Rule(
        "sudo -s|-stdin|--with-token",
        rf"\b(?:echo|printf) (?:-n )?{_ARGUMENT} *\| *"
        rf"(?:sudo -S|(?:\S+ ){{1,8}}--(?:password-stdin|with-token))",
    ),
    Rule("chpasswd", r"""\becho ["']?[\w-]+:([^\s"']+)["']? *\| *(?:sudo )?chpasswd"""),
    Rule("-securestring", rf"""(?i)ConvertTo-SecureString (?:-String )?{_LITERAL}"""),
    # The password is the last argument of these calls.
    Rule(
        r"(?:login|auth|credentials?|authentication(?:token)?|getconnection|wifi\.begin)(?: ?= ?)?\(",
        r"(?:\.login|(?i:(?:basic|digest)_?auth)|\bauth ?= ?|NetworkCredential|(?:Password|AWS)Credentials"
        r"|PasswordAuthentication(?:Token)?|getConnection|WiFi\.begin)"
        rf"""\((?:(?:{_STRING}|[\w.]+),\s*){{1,2}}(?:Some\()?{_LITERAL}(?:\)|\.toChar)""",
    ),
    Rule(
        r"(?:mysqli|_connect|pdo)\(",
        rf"""(?:mysqli(?:_connect)?|new PDO)\((?:(?:{_STRING}|\$\w+), *){{2}}{_LITERAL}""",
    ),
    Rule(
        r"jwt\.(?:sign|verify|encode|decode)\(",
        rf"jwt\.(?:sign|verify|encode|decode)\((?:\w+|\{{[^{{}}]*\}}), ?{_LITERAL}",
    ),
    Rule(r"bcrypt\.", rf"bcrypt\.(?:hash|hashSync|hashpw|compare|checkpw)\(b?{_LITERAL}"),
    Rule("net user ", r"\bnet user \S+ ([^\s/*]\S*) /"),
    Rule("rabbitmqctl ", rf"\brabbitmqctl (?:add_user|change_password) \S+ {_ARGUMENT}"),
    Rule("ssh-keygen", rf"\bssh-keygen{_OTHER_ARGUMENTS}-[NP] +{_ARGUMENT}"),
    Rule("useradd ", rf"\buseradd{_OTHER_ARGUMENTS}-p +{_ARGUMENT}"),
    Rule("lftp ", rf"\blftp{_OTHER_ARGUMENTS}-u [^\s,]+,(\S+)"),
    Rule(
        "(?:backup|recovery) codes?",
        r"(?i)\b(?:backup|recovery) codes?(?: are| is)?:?\s+"
        r"([a-z]*\d[a-z\d]*-[a-z\d-]{4,}(?:,?\s+[a-z\d]{4,}-[a-z\d-]{4,})*|\d{8,}(?:,?\s+\d{8,})*)",
    ),
    # A PIN has digits, which the pins of a circuit board have fewer of.
    Rule(
        r"(?:\b|_)pin(?:\b|_?code)",
        rf"(?i)(?:(?:\b|(?:card|atm|sim|bank|user)_){_PIN}{_FOR_WHAT}"
        r"""(?:["']? ?[:=] ?| (?:is now|is|was):? |['’]s )["']?"""
        rf"|\b(?:changed?|reset|set)(?: \w+){{0,2}} {_PIN} to |\b(?:card|atm|sim|bank|my) {_PIN} )"
        r"([a-z]{0,3}\d{4,8}[a-z]{0,3})(?:$|[^\w.-]|\.(?:\s|$))",
    ),
    Rule("cv[vc]|security code", r"""(?i)\b(?:cv[vc]2?|security code)(?: is)?["']?[ :=]+["']?(\d{3,4})\b"""),
)
SEED_PHRASE = Rule(
    "mnemonic|(?:seed|recovery|backup|secret).?(?:phrase|words)",
    r"""(?i:mnemonic|(?:seed|recovery|backup|secret)[ _]?(?:phrase|words))(?: is| are)?["']?[\s:=]+["'`]?"""
    r"((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b",
)
CARD = Rule(r"\d{4}[ -]?\d{4}[ -]?\d\d[ -]?\d\d", r"([2-6]\d{3}[ -]?\d{4}[\d -]{6,}\d)")

# The rest is for values that only their name gives away.
_FOREIGN = "|".join((*PASSWORD_WORDS, *KEY_WORDS))
_STEM = f"(?:pass|pw|psk|secret|token|key|auth|credential|cookie|sig|sess|_pat|appid|{_FOREIGN})"
_QUALIFIER = (
    "(?:api|access|secret|private|licen[cs]e|client|app|auth|bot|refresh|signing|webhook|master|pass)"
)
_NAME = rf"((?:{_QUALIFIER} )?[\w.-]*{_STEM}[\w-]*|pass phrase)"
# A name as it stands in a sentence or a prompt.
_TERM = "(?:pass(?:word|wd|phrase|code| phrase)?|pwd?|secret|token|key)"
_TERM_HINT = rf"{_TERM}\b"
_LABEL = rf"(\b(?:{_QUALIFIER} )?(?:[\w-]*[_-]|api|auth|require|store|key)?{_TERM}|{_FOREIGN})"
_LABEL_HINT = f"(?:{_TERM_HINT}|{_FOREIGN})"
_IS = (
    r" (?:(?:has been|was|is) (?:changed|reset|set) to|is now|is still|is|was|(?:will|should)(?: now)? be"
    r"|è|es|ist|é)"
)
_FOREIGN_IS = " (?:ist|lautet|(?:c['’])?est|là|es|é|is|è|to|jest|är|on|это)"
_TYPE = r"(?:\[\w*\]|(?::| as)? ?&?(?:'static )?[\w\[]*(?:str|bytes|char|text|u8)[\w\]?]*(?: \| \w+)?)"
_WRAPPER = r"(?:new )?(?:secret\w*(?:::new|::from)?|string(?:::from)?|some|\[\]byte|field)\((?:default=)?"
_QUOTE = r"""\\?["'`]"""

# Each pattern's first group is a name. Its value starts at the second group, or else where the match ends.
NAMED = (
    Connective.FIELD.rule(
        rf"""(?:{_STEM}|pass phrase)[\w-]*[\\"'`\]*]*[ \t]*\??[=:：]""",
        rf"(?i){_NAME}(?:{_QUOTE}\]?|\*\*)?[ \t]*(?::=|=>|\?=|:-|[=:：])(?:\*\* )?[ \t]*",
    ),
    # Commands, and formats that hold the name and the value apart
    Connective.FIELD.rule(rf" -[\w-]*{_STEM}|^-", rf"(?i)(?:^|\s)--{_NAME} +"),
    Connective.SPOKEN.rule(r" -\w*pass", r"(?i)\s-(\w*pass(?:word)?) +"),
    Connective.FIELD.rule(
        rf"(?:env|setx?|put) [\w.-]*{_STEM}",
        rf"\b(?:ENV|setx|setenv|(?:configure|config|secret) set|secret put) +"
        rf"(?i){_NAME} +(?:(?:--body|-b|<<<) )?",
    ),
    Connective.ELEMENT.rule(rf"</[\w.-]*{_STEM}", rf"(?i)<{_NAME}>(?:<!\[CDATA\[)?"),
    Connective.ELEMENT.rule(rf'{_STEM}[\w-]*">', rf'(?i) (?:name|key)="{_NAME}">'),
    Connective.ELEMENT.rule("</key>", rf"(?i)<key>{_NAME}</key>\s*<string>"),
    Connective.FIELD.rule(
        r"""value"?[:=]""", rf"""(?i)\b(?:name|key)"?[:=] ?"?{_NAME}"?[,\s]+"?(?:\w+:)?value"?[:=] ?"""
    ),
    Connective.BLOCK.rule(rf"{_STEM}[\w-]*: +[|>]", rf"(?i){_NAME}: +[|>][+-]?\d?[+-]?[ \t]*\r?\n"),
    Connective.LIST.rule(
        r"""(?:password|secret|key|token)s["']? ?[:=]""",
        rf"""(?i){_NAME}["']? ?[:=] ?(\[\s*["']|\r?\n[ \t]*- )""",
    ),
    # Code: defaults, setters, typed declarations and comparisons
    Connective.QUOTED.rule(
        rf"""{_STEM}[\w-]*["'],""",
        rf"""(?i)(?:(?:env|get|put|fetch|define|property|config|default|header|option|argument)\w*"""
        r"|set(?:item|_\w+)?|\bstr(?:ing)?)"
        rf"""\(\s*["']{_NAME}["'],\s*(?:(?:\w+=\w+, )?(?:default|fallback|unset)\w*(?: ?=|:) ?)?""",
    ),
    Connective.QUOTED.rule(
        rf"""{_STEM}[\w-]*["'\])]*\s*(?:\|\||\?[?:]|[\])] or |\.(?:unwrap_or|(?:get)?orelse)"""
        r"""|\) \{ ["']|[!=]=)""",
        rf"""(?i){_NAME}(?:["'\])]*\s*(?:\|\|=?|\?[?:]|[!=]==?|\.(?:unwrap_or\w*|(?:get)?orElse)\((?:\|_?\|)?)"""
        r"""|["']?[\])] or|["']\) \{)\s*""",
    ),
    Connective.QUOTED.rule(
        rf"""{_TERM}\(["']""",
        rf"(?i)(?:\.|\b(?:set|with)_?(?:[a-z]+_?)??)((?:{_QUALIFIER}_?)?{_TERM})\(({_STRING}\))",
    ),
    Connective.QUOTED.rule(
        rf"{_STEM}\w*(?:[:\[]| [a-z&]| ?:?= ?{_WRAPPER})",
        rf"(?i){_NAME}(?:{_TYPE} ?= ?(?:{_WRAPPER})?| ?:?= ?{_WRAPPER})",
    ),
    Connective.QUOTED.rule("#define ", rf"(?i)#define +{_NAME} +"),
    Connective.QUOTED.rule(
        'variable "', rf'(?i)\bvariable "{_NAME}" \{{(?:[^{{}}\n]*\n){{0,5}}? *default *= *'
    ),
    # A program's prompt: "Password for dana:", "Secret Access Key [None]:"
    Connective.SPOKEN.rule(
        rf"{_LABEL_HINT}(?:\[| (?:for |[#\d(\[›»>]|->|→|[-–—] ))",
        rf"(?i){_LABEL}(?:(?: for(?: \S+){{1,6}}?| #?\d| \([^()\n]*\)| ?\[[^\[\]\n]*\]){{1,2}}"
        r"(?: ?[:?]| [›»>-])| (?:[›»>→–—-]|->)) +",
    ),
    # Speech
    Connective.SPOKEN.rule(
        rf"{_TERM_HINT}(?: (?:is|was|will|should|has|for|to|on|of|at|in|i|we|you|es|ist)\b| [èé]|['’]s)",
        rf"(?i){_LABEL}{_FOR_WHAT}(?:{_IS}|['’]s):? +",
    ),
    Connective.SPOKEN.rule(
        r"\bpin\b", rf"(?i)\b((?:my|bank|card|atm|sim|phone|door) {_PIN}|pin code){_FOR_WHAT}(?:{_IS}:?|:) +"
    ),
    Connective.SPOKEN.rule(
        rf"{_TERM_HINT} (?:to|for|on|of) ",
        rf"(?i)\b(?:changed?|updated?|reset|set|rotated?)(?: [\w']+){{0,3}}? {_LABEL}{_FOR_WHAT} to +",
    ),
    Connective.SPOKEN.rule(
        _FOREIGN,
        rf"(?i)({_FOREIGN})(?:(?: [^\s:]+){{0,4}}?(?:{_FOREIGN_IS}:?| ?:) +"
        r"| ?(?:是|为|為|は|는|은)[:：]? ?)([!-~“„«「])",
    ),
    Connective.LINE.rule(
        _LABEL_HINT,
        rf"(?i){_LABEL}(?:\*\*|,?(?: [^\s:]+){{0,7}}?(?: ?[:：]| is| below\.?| here\.?)(?:\*\*)?)?"
        r"[ \t\r]*\n(?:[ \t\r]*\n)?(?:```\w*\r?\n)?[ \t>]*(\S{6,})[ \t\r]*(?m:$)",
    ),
    Connective.BESIDE.rule(
        rf"{_LABEL_HINT}[ \t|*]", rf"(?i){_LABEL}(?:\**[ \t]*\|)?[ \t]+([^\s|]*[\d@#$%&!*])"
    ),
    # "I made a token, and the new one is x"
    Connective.BESIDE.rule(
        rf"{_LABEL_HINT},? [a-z]", rf"(?i){_LABEL},?(?: [a-z'’,]+){{1,7}}?(?:(?::| is| was) | \()(\S*\d)"
    ),
    Connective.BESIDE.rule(r"(?:password|secret) [057] ", r"\b(password|secret) [057] "),  # Routers
    Connective.BESIDE.rule("identified ", r"""(?i)\b(identified) (?:with \w+ )?by (["'])"""),
    # Browser tests
    Connective.QUOTED.rule(
        r"""password[\]"']+[,)]""",
        r"""(?i)(?:(?:fill|type|get\w*|locator|find_?element)\([^()\n]*?)(password)[\]"']+"""
        r"(?:, ?|\)+\.(?:type|fill|send_?keys)\()",
    ),
    # "login: dana / x"
    Connective.BESIDE.rule(
        r"(?:login|creds|credentials)(?::| is| are| with| as| for)",
        rf"(?i)\b(login|creds|credentials){_FOR_WHAT}(?::| is| are| with| as):? +[\w.@-]+(?: / |[/:])",
    ),
)
# "x is my password". The first group is the value, and the second its name.
NAMED_AFTER = Rule(
    rf" (?:is|as|for) (?:my|the|our|your|an?) | an? (?:good|strong|safe|secure) | into the "
    rf"| as {_LABEL_HINT}| as {_QUALIFIER} ",
    rf"(?i)(\S*[\d@#$%&!*]\S*) (?:(?:is|as|for) (?:my|the|our|your)(?: \w+){{0,2}}?"
    rf"|as(?: an?)?|an? (?:good|strong|safe|secure)|into the) {_LABEL}\b",
)
