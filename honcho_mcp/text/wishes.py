"""What a person's words ask of memory, for where no tool's argument says so."""

import re

_SHORT_WORDS = 12
_FORGET = re.compile(
    r"\b(forget|(do ?n[o'’]?t|stop|never) .{0,24}(remember|keep|stor)|verg[ei]ss|oubli|olvid|dimentic"
    r"|esque[cç]|vergeet|glöm|zapomn|unut|заб[уы])|忘|잊",
    re.IGNORECASE,
)
_NO_REQUEST = re.compile(
    r"\b(do ?n[o'’]?t|never|I|we)( always| often| keep| might| will)? forget", re.IGNORECASE
)
# In a longer message these are about memory only beside one of the words below.
_DELETE = re.compile(
    r"\b(erase|delete|remove|wipe|purge|scrub|get rid|lösch|efface|supprim|borra|elimin|cancella|apag[au]"
    r"|verwijder|usuń|удал|сотри)|删|刪|消して|削除|삭제|지워",
    re.IGNORECASE,
)
_OF_MEMORY = re.compile(
    r"\b(memory|remember|told|said|mention|know|everything|chat|conversation)", re.IGNORECASE
)
_CORRECTS = re.compile(
    r"\b(actually|no longer|any ?more|now|instead|these days|wrong|correction|out of date|outdated"
    r"|(I|we)(['’]ve| have| just)? (moved|changed|switched|left|quit|stopped))\b",
    re.IGNORECASE,
)
# A clause of its own: "add an off the record switch" and "don't save this chat log as CSV" are no requests.
_OFF_RECORD = (
    r"(?im)(?:^|[.!?,;:] )[ (\[/]*(?:(?:ok|okay|so|and|but|now|please|just|strictly|let['’]?s|can we|can you"
    r"|could we|could you|we['’]re|we are|go|going|keep|take|this|that|it|chat|conversation|one|is|stays) )*"
    r"(?:off[ -]the[ -]record|(?:do ?n[o'’]?t|stop|never) (?:remember|record|sav|stor|keep|log)\w* "
    r"(?:any of |anything from |the rest of )?(?:this|our) (?:chat|conversation|session))"
    r"(?: (?:now|please|here|from (?:here|now)(?: on)?))* *(?:$|[.!?,;:)\]—–]|- )"
)
# What lies between is likely to be pasted.
_OWN_WORDS = 300


def is_short(text: str) -> bool:
    return len(text.split()) <= _SHORT_WORDS


def speaks_of_forgetting(text: str) -> bool:
    asks_to_delete = _DELETE.search(text) and (is_short(text) or _OF_MEMORY.search(text))
    return bool(asks_to_delete or _FORGET.search(_NO_REQUEST.sub("", text)))


def only_corrects(text: str) -> bool:
    return bool(_CORRECTS.search(text)) and not (_DELETE.search(text) or speaks_of_forgetting(text))


def goes_off_record(text: str) -> bool:
    ends = text if len(text) <= 2 * _OWN_WORDS else f"{text[:_OWN_WORDS]}…{text[-_OWN_WORDS:]}"
    return bool(re.search(_OFF_RECORD, ends))
