"""Finds a text's language, and the words in it that say nothing of its subject.

One language's stop word is another's noun or name, so only the list of the text's own language applies.
The lists hold only words of grammar and of recalling; published ones also have "summer" and "important".
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from honcho_mcp.text import dictionary, terms

_LISTS = {
    "en": """a about above after again all also am an and any are as at be because been before being below
        between both but by can could d did do does doing down during each either ever few for from further
        had has have having he her here hers herself him himself his how i if in into is it its itself just ll
        m many may me might more most much must my myself no nor not of off on once only or other our ours out
        over own please re s shall she should so some such t than that the their theirs them themselves then
        there these they this those through to too under until up us ve very was we were what when where
        whether which while who whom whose why will with would you your yours yourself""",
    "de": """aber alle alles als also am an auch auf aus bei beim bin bis bist bitte da damit dann das dass
        dein deine deinem deinen deiner dem den denn der des dich die dies diese diesem diesen dieser dieses
        dir doch dort du durch ein eine einem einen einer eines er erinnerst erzählt es etwas euch für gesagt
        gibt hab habe haben hast hat hatte hatten hier ich ihm ihn ihnen ihr ihre ihrem ihren ihrer im in ins
        ist ja kann kannst kein keine können mal man mein meine meinem meinen meiner meines mich mir mit muss
        nach nicht noch nur ob oder ohne schon sehr sein seine seinem seinen seiner sich sie sind so soll über
        um und uns unser unsere unserem unseren unserer unter viel viele vom von vor wann war waren warum was
        weil weißt welche welchem welchen welcher welches wem wen wenn wer werden wie wieder wieso will wir
        wird wo woher wohin wurde wurden zu zum zur""",
    "fr": """a ai as au aussi aux avais avait avec avez avoir avons c ça car ce cela ces cet cette chez
        combien comme comment d dans de déjà des dit donc dont du elle elles en encore entre es est et étaient
        étais était êtes être eu il ils j je l la le les leur leurs lui m ma mais me mes moi mon n ne ni nos
        notre nous on ont ou par parlé pas peut peux plus pour pourquoi propos qu quand que quel quelle
        quelles quels qui quoi s sa sans se ses si sommes son sont sous souviens suis sur t ta te tes toi ton
        tous tout toute très tu un une vos votre vous y""",
    "es": """a al algo como con cual cuales cuando cuanto cuantos de del desde dije dijo donde e el ella ellas
        ellos en entre era eres es esa ese eso esta estaba están estas este esto estos estoy fue ha había han
        has hasta hay he la las le les lo los más me mi mis muy ni no nos nosotros nuestra nuestro o para pero
        por porque que quien recuerdas se ser si sin sobre somos son soy su sus también te tengo ti tiene todo
        tu tus un una unas unos usted y ya yo""",
    "it": """a abbiamo ad agli ai al all alla alle anche c che chi ci come con cosa cui d da dal dalla degli
        dei del dell della delle dello detto di dove e ed era erano fra già gli ha hai hanno ho i il in io l
        la le lei lo loro lui ma me mi mia mie miei mio molto ne nei nel nell nella noi non nostra nostro o
        per perché più qual quale quali quando quanti quanto quella quello questa questo ricordi se si siamo
        sono sta su sua sui sul sull sulla suo ti tra tu tua tuo tutto un una uno vi voi""",
    "pt": """a ao aos as até com como da das de dela dele disse do dos e ela elas ele eles em entre era essa
        esse esta estão estava este estou eu falei foi há isso isto já lembra lhe mais mas me meu meus minha
        minhas muito na não nas no nos nossa nosso num numa o onde os ou para pela pelo por porque quais qual
        quando quanto quantos que quem são se sem ser seu seus sobre sou sua suas também te tem tenho teu
        tinha tu tua um uma você""",
    "nl": """aan al als ben bij daar dan dat de deze die dit door dus een en er geen gezegd had hadden heb
        hebben hebt heeft hem het hier hij hoe hoeveel hun ik in is je jij jouw jullie kan kun kunnen maar me
        men met mij mijn moet na naar niet nog of om ons onze ook op over te toen tot u uit uw van verteld
        voor waar waarom wanneer waren was wat we wel welk welke werd wie wij wil wordt zal ze zei zich zij
        zijn zo zou""",
    "sv": """är att av blev blir då där de dem den denna deras det detta dig din dina ditt du efter eller en
        ett för från ha hade han hans här har hennes hon honom hur i inte jag kan man med men mig min mina
        minns mitt mycket någon något när nu och också om oss på sa sade sagt så sig sin sitt ska skulle som
        till under upp ur ut vad var våra vara varför varit vårt vem vi vid vilka vilken vilket vill""",
    # Danish and Norwegian.
    "da": """å af at av ble blev da de deg dem den denne der deres det dette dig din dine dit ditt du efter ei
        eller en er et etter for fra ha hadde han hans har havde hendes hennes her hun husker hva hvad hvem
        hvilke hvilken hvilket hvis hvor hvordan hvorfor hvornår i ikke jeg kan man med meg men mi mig min
        mine mit mitt når noe noen noget nogle og også om op opp os oss på sagde sagt så seg sig sin skal som
        til ud ut var være været vært ved vi vil vores""",
    "fi": """ei eli en entä et että hän hänen he heidän ja jo joka jos kanssa kenen kerroin koska kuin kuinka
        kuka kun me meidän mihin mikä miksi millä milloin minä minkä minulla minulle minun missä mistä mitä
        miten muistatko mutta myös ne niin nyt ole olen olet oli olin olivat olla ollut on onko ovat sanoin se
        sen siitä sinä sinun sitä tai tämä te tuo vai vain""",
    "is": """að af á ég eða ef ekki en er eru frá fyrir hann hefur hún hvað hvar hvenær hver hvernig í með mér
        mig mín minn mitt og sem til um var við það þar þegar þetta þú""",
    "pl": """a aby ale bardzo bo by być był była było były ci co czy czym dla dlaczego do gdy gdzie go i ich
        ile ja jak jaka jaki jakie jego jej jest jestem jeszcze już kiedy kim kto która które który ma mam mi
        mnie moi moich moim moja moje mojego mojej mój mówiłam mówiłem mu my na nad nam nas nasz nasza nie o
        od on ona oni oraz pamiętasz po pod przez przy są się ta tak tam te tego tej ten też to tu ty tym u w
        we z za ze""",
    "cs": """a aby ale ani by byl byla bylo co do i já jak jaká jaké jaký je jeho její jsem jsi jsme jsou k
        kde kdo kdy když která které který má mám mě mi moje mojí mou můj my na náš ne nebo o od on ona po pro
        proč s se si ta tak také ten to ty u už v ve z za že""",
    "ro": """a ai al ale am ar are au ca când care ce cine cu cum dar de despre din e ea ei el era este eu
        fost îmi în la le lui mai mea mei mele meu ne noi nu o pe pentru să sau se și spus sunt te tu un unde
        unei unui""",
    "hu": """a az azt be csak de egy el én és ez ezt fel ha hogy hogyan hol is ki már meg még melyik mi miért
        mikor milyen mint mit nekem nem te vagy vagyok van vannak volt""",
    "ru": """а без бы был была были было быть в вам вас во вот все вы где говорил говорила да для до его ее
        ей ему если есть еще же за зачем и из или им их к как какая какие какое какой ко когда кого который
        кто ли меня мне мое моего моей моем мои моих мой мою моя мы на над нам нас наш наша не нет ни но ну о
        об он она они оно от очень по под помнишь почему при про с сколько со так там тебе тебя то тоже только
        ты у уже чем что чтобы эта эти это этот я""",
    "uk": """а або але без був була були було в вже ви від він вона вони де для до є з за і із її їх й його
        коли мене мені ми мій моє моєю мої моїм мою моя на не ні по про скільки та так там те ти то у хто це
        цей чи чому що щоб я як яка які який""",
    "el": """αλλά από αυτά αυτή αυτό για γιατί δεν εγώ είμαι είναι ένα ένας έχει έχω η ήταν θα και μας με μια
        μου να ο οι ότι ποια ποιο ποιος πότε που πως σε σου στα στη στην στο στον τα τη την της τι τις το τον
        του τους των""",
}
# These are in no other script, so they apply whatever the language.
_CHINESE = "的 了 是 在 我 你 他 她 它 们 們 吗 嗎 呢 吧 么 麼 什 哪 这 這 那 有 和 什么 什麼 我的 我们 我們"
CHINESE = frozenset(_CHINESE.split())
_ALSO_NAMES = frozenset({"Will", "May", "US", "IT", "WHO"})
# Stop words of other languages that an English query may well have as a word, a name or an abbreviation.
_IN_ENGLISH = """ad ai al ale ar ate ben bin car care ce chi ci cine co com come comment con da dal dan das
    del dell della den der des die dies dig din dina dine dir dit door dos dove du ed eli ella em encore era
    est et ett etta fran fur go ha han hans hat hay hem hoe hun il im ins io ja jag jake jest jo kan kim la
    las lei les lo los ma mai mal mam man mar mas meg men met mi mia mig min mina mine mint mit mitt mon na
    nad nam nas nell non ob om ons op os oss pa par para parle pas per plus po pod pour pro sa sans sao sem
    sen ser ses sig sin ska som son sous soy su sur ta tai take tam ten ti til till ton tot tout tu ty u um un
    una uno ut vain van var vi vid volt war wat wen ya yo"""
_ALSO_ENGLISH = frozenset(_IN_ENGLISH.split())

_SENTENCE_END = re.compile(r"[.!?:\n¿¡]")
# What shows that a text is not English: a stop word that English lacks, or several lesser signs.
_SURE, _SHORT, _AMBIGUOUS = 4, 2, 1


def of_text(text: str) -> set[str]:
    """Its stop words, as `terms.words` spells them."""
    words, languages = _read(text)
    if languages in ([], ["en"]):
        return {word for word in words if _is_english_stop(word) or word in CHINESE}
    listed = CHINESE.union(*map(of_language, languages))
    return {word for word, is_name in words.items() if terms.folded(word) in listed and not is_name}


def language_of(text: str) -> str | None:
    """Such as "en", if its stop words tell."""
    return next(iter(_read(text)[1]), None)


@cache
def of_language(language: str) -> frozenset[str]:
    """In the form that `terms.folded` gives."""
    return frozenset(terms.folded(word) for word, _ in terms.words(_LISTS[language]))


@lru_cache(maxsize=8)
def _read(text: str) -> tuple[dict[str, bool], list[str]]:
    """One search asks about its query several times."""
    return (words := _words(text)), _languages(words)


def _words(text: str) -> dict[str, bool]:
    """Each word, and whether its capitals mark it as a name: "Dan" inside a sentence, or "MIT"."""
    found: dict[str, bool] = {}
    has_lower_case = not text.isupper()
    for sentence in _SENTENCE_END.split(text):
        for place, (word, _) in enumerate(terms.words(sentence)):
            is_marked = word.isupper() or (place > 0 and word.istitle() and word.lower() in _ALSO_ENGLISH)
            found[word] = found.get(word) or (is_marked and has_lower_case and len(word) > 1)
    return found


def _is_english_stop(word: str) -> bool:
    return word not in _ALSO_NAMES and (word.lower() in of_language("en") or terms.is_negation(word))


def _languages(words: dict[str, bool]) -> list[str]:
    """Those that have the most of these words. English wins a tie, and whenever there is doubt."""
    plain = {terms.folded(word) for word, is_name in words.items() if not is_name}
    english = len({word.lower() for word in words if _is_english_stop(word)})
    held = {language: plain & of_language(language) for language in _LISTS}
    most = max(map(len, held.values()))
    leading = [each for each, stops in held.items() if len(stops) == most > english]
    return [each for each in leading if _is_foreign(held[each], words)] or (["en"] if english else [])


def _is_foreign(stops: set[str], words: Iterable[str]) -> bool:
    ambiguous = stops & (of_language("en") | _ALSO_ENGLISH)
    signs = min(len(ambiguous) * _AMBIGUOUS, _SURE - 1)
    signs += sum(_SHORT if len(stop) <= 2 and stop.isascii() else _SURE for stop in stops - ambiguous)
    if _SHORT <= signs < _SURE:
        # "Was war die Frage?" and "el gato", but not "Was war an option?" or "El Paso".
        others = {terms.folded(word) for word in words if len(stops) > 1 or word.islower()} - stops
        return any(word.isalpha() and not dictionary.count(word, "en") for word in others)
    return signs >= _SURE
