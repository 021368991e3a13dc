"""Greetings, thanks, assent and the like, in the languages that have stop words, and a few more."""

import re
from functools import cache

from honcho_mcp.text import terms

# Hyphens join a phrase's words. A word that could be a subject ("morning", "problem") is only in phrases.
_PHRASES = """
    ok okay okey oki k kk yes yeah yea yep yup ya no nope nah sure fine good great nice cool awesome perfect
    excellent amazing wonderful lovely brilliant neat alright all-right right correct exactly indeed true
    agreed i-agree absolutely definitely certainly totally maybe of-course understood noted gotcha got-it
    i-see i-understand i-know makes-sense make-sense sounds looks seems works worked lgtm fair-enough done
    will-do thanks thank thx ty tysm cheers many-thanks a-lot a-bunch a-ton a-million appreciate appreciated
    i-appreciate helps helped helpful the-help your-help good-job great-job nice-job good-work great-work
    nice-work nice-one well-done good-idea great-idea good-point good-to-know like-a-plan love-it i-love-it
    i-like-it please pls plz sorry my-bad oops welcome no-problem no-worries np never-mind nevermind nvm
    hi hello hey heya hiya yo howdy greetings good-morning good-afternoon good-evening good-night gm gn
    how-are-you how-are-you-doing how-s-it-going what-s-up bye goodbye see-you see-ya later take-care
    talk-soon see-you-soon see-you-tomorrow have-a-good-day have-a-nice-day have-a-great-day have-a-good-one
    lol lmao rofl xd wow omg oh ah aha aw ooh hm mm mhm uh um huh ugh yay whoa interesting really
    go-on go-ahead go-for-it carry-on keep-going continue proceed next more do-it do-that let-s-go let-s-do-it
    let-s-do-that try-again retry stop wait hold-on one-sec one-moment not-now not-yet not-really i-think-so
    i-guess me-too to-me for-me for-now why-not
    and so then well very much too just all again there that this it you is s re was for now but

    ja jawohl nein nee nö doch danke dankeschön danke-schön vielen-dank besten-dank dir bitte gern gerne gut
    sehr super prima toll klasse perfekt genau stimmt klar alles-klar alles-gut in-ordnung passt verstanden
    verstehe einverstanden klingt das ist ach achso hallo moin servus guten-morgen guten-tag guten-abend
    gute-nacht tschüss bis-später bis-dann bis-morgen wie-geht-s wie-geht-es weiter mach-weiter kein-problem

    oui ouais non merci beaucoup bien très d-accord parfait génial c-est ça-marche ça-va entendu compris
    je-vois exactement voilà bien-sûr de-rien s-il-te-plaît s-il-vous-plaît stp svp bonjour bonsoir salut
    coucou bonne-nuit bonne-journée au-revoir à-bientôt à-plus vas-y allez-y continuez mdr c-est-bon

    sí gracias muchas-gracias mil-gracias vale bueno muy claro perfecto genial de-acuerdo entendido entiendo
    exacto listo está-bien suena-bien de-nada por-favor hola buenas buenos-días buenas-tardes buenas-noches
    qué-tal cómo-estás adiós hasta-luego hasta-mañana sigue continúa adelante

    grazie grazie-mille prego va-bene bene benissimo molto certo perfetto ottimo esatto d-accordo capito
    ho-capito per-favore ciao salve buongiorno buonasera buonanotte arrivederci a-dopo come-stai vai
    vai-avanti

    sim não obrigado obrigada muito valeu tá tá-bom está-bem tudo-bem ótimo beleza perfeito entendi combinado
    olá oi bom-dia boa-tarde boa-noite tchau até-logo até-mais pode-continuar

    bedankt dank-je dank-u dankjewel dankuwel wel graag goed heel oké klopt klinkt duidelijk begrepen akkoord
    alsjeblieft hoi goedemorgen goedemiddag goedenavond doei tot-ziens tot-later ga-door ga-verder

    tack tack-så-mycket tak takk mange-tak tusen-takk tusind-tak takk-fyrir nej nei jo javisst okej det-är-bra
    låter-bra høres-bra-ut så-bra jättebra godt lyder-godt fint greit flott toppen precis hej hei hejsan
    hej-då ha-det farvel god-morgon god-morgen godmorgen god-natt godnat fortsätt fortsæt fortsett
    kiitos kiitti paljon kyllä joo ei selvä hyvä okei moi moikka terve huomenta jatka

    nie dzięki dziękuję bardzo dobrze dobra jasne świetnie rozumiem zgoda proszę cześć dzień-dobry dobranoc
    do-widzenia dalej kontynuuj ano ne díky děkuji dobře ahoj dobrý-den pokračuj da nu mulțumesc mersi bine
    bună igen nem köszönöm köszi rendben szia

    да нет ага угу ок окей спасибо большое благодарю спс пожалуйста хорошо ладно отлично супер понятно понял
    поняла ясно конечно точно привет здравствуйте доброе-утро добрый-день добрый-вечер спокойной-ночи как-дела
    пока до-свидания давай дальше продолжай так ні дякую добре гаразд зрозуміло привіт далі
    ναι όχι ευχαριστώ πολύ εντάξει ωραία τέλεια γεια γεια-σου καλημέρα καληνύχτα

    好 好的 是 是的 对 對 嗯 哦 噢 啊 呀 吧 了 啦 哈 行 可以 不 不是 不用 不错 不錯 很好 太好了 没问题 沒問題
    没事 沒事 谢 謝 谢谢你 謝謝你 多谢 多謝 感谢 感謝 非常感谢 辛苦 明白 知道 懂 收到 了解 你好 您好 嗨 早上好
    早安 晚安 再见 再見 拜拜 继续 繼續 请 請
    はい いいえ うん ありがとう ございます ございました どうも です わかりました 分かりました わかった
    なるほど いいね オッケー こんにちは こんばんは おはよう おやすみ なさい さようなら お願いします 続けて
    네 예 응 아니 아니요 감사합니다 고마워 고마워요 좋아 좋아요 알겠어 알겠습니다 안녕 안녕하세요 계속
"""
_LONGEST_PHRASE = 8
_LONGEST_MESSAGE = 200
# Laughter, or the number of an option.
_NOISE = re.compile(r"a?(?:[hjх][aeiае]){2,}h?|k{3,}|(?:rs){2,}|[\u1100-\u11ff]|\d")
_FACE = re.compile(r"[:;]-?[DPp]\b")
_DRAWN_OUT = re.compile(r"(.)\1{2,}|(.)\2$")


def is_all_of(text: str) -> bool:
    """Whether the text has nothing but such phrases, emoji and punctuation."""
    if len(text) > _LONGEST_MESSAGE:
        return False
    phrases = _phrases()
    words = [_as_listed(word) for word in _words(_FACE.sub(" ", text)) if not _NOISE.fullmatch(word)]
    ends = {0}
    for end in range(1, len(words) + 1):
        starts = ends.intersection(range(end - _LONGEST_PHRASE, end))
        if any(tuple(words[start:end]) in phrases for start in starts):
            ends.add(end)
    return len(words) in ends


def _words(text: str) -> list[str]:
    """Without emoji. In an unspaced script, each character is one."""
    found = [(terms.folded(word), shape) for word, shape in terms.words(text) if shape != "e"]
    return [each for word, shape in found for each in (word if shape[0] == "u" else [word])]


def _as_listed(word: str) -> str:
    """As "thanks" for "thaaanks", and "cool" for "coooool"."""
    spellings = (word, _DRAWN_OUT.sub(r"\1\2", word), _DRAWN_OUT.sub(r"\1\1\2", word))
    return next((each for each in spellings if (each,) in _phrases()), word)


@cache
def _phrases() -> frozenset[tuple[str, ...]]:
    return frozenset(tuple(_words(phrase)) for phrase in _PHRASES.split())
