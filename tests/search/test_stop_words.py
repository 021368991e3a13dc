import pytest

from honcho_mcp.search import questions
from tests.support.shelf import Shelf

# A question, the one message on its subject, and one that shares only its stop words.
FOREIGN = [
    ("Was ist mit der Katze?", "Unsere Katze hinkt", "Der Zug ist mit Verspätung gekommen"),
    ("Was war die Frage?", "Gute Frage", "Die Suppe war kalt"),
    ("meine Brille", "Brille verloren", "Meine Suppe"),
    ("Où est-ce que j'ai mis la clé ?", "Une clé rouillée", "Je sais que la gare est loin, j'ai vu où"),
    ("¿Qué pasó con el perro?", "Mi perro ladra", "Creo que voy con el tren"),
    ("el gato", "Un gato negro", "Voy en el tren"),
    ("Dov'è la chiave della cantina?", "Una chiave rotta", "La pizza della nonna è buona"),
    ("Onde está o meu passaporte?", "Passaporte vencido", "O meu carro está na rua"),
    ("Wat is er met de fiets?", "Fiets gestolen", "Er is iets met de trein"),
    ("Vad är det med cykeln?", "Cykeln försvann", "Det är kul med snö"),
    ("Hvad er der med hunden?", "Hunden halter", "Der er kaffe med mælk"),
    ("Hva er det med båten?", "Båten lekker", "Det er fint med sol"),
    ("Missä on minun pyöräni?", "Pyöräni katosi", "Minun kahvini on kylmää"),
    ("Co się stało z moim rowerem?", "Jadę rowerem", "Uczę się z moim bratem"),
    ("Czy to bylo w Gdańsku?", "Mieszkam blisko, Gdańsku", "To było w domu"),
    ("Kde je moje kolo?", "Nové kolo", "To je moje káva"),
    ("Что с моей кошкой?", "Кошка болеет", "Я знаю, что он с моей сестрой"),
    ("Що з моїм котом?", "Гуляю котом", "Знаю, що він з моїм братом"),
    ("Τι έγινε με τη γάτα;", "Μια γάτα", "Πάω με τη μαμά"),
]
# A query, and the words that must be looked for although some language has them as stop words.
KEPT = {
    "When did the dog die?": "die",
    "Did my son die in the war?": "son die war",
    "Was war an option?": "war",
    "son car pain": "son car pain",
    "hat bin den": "hat bin den",
    "Dan Ben MIT": "dan ben mit",
    "MIT admissions": "mit",
    "men come door care": "men come door care",
    "Los Angeles": "los",
    "El Paso": "el",
    "Dan ate dim sum": "dan ate",
    "vi keybindings": "vi",
    "Is a van on sale?": "van",
    "Was hat Dan über das MIT gesagt?": "dan mit",
    "Wat zei Ben over de fiets?": "ben",
    "Où est le but ?": "but",
}


def test_a_question_in_another_language_finds_only_its_subject(machine):
    with machine.serve() as host:
        for number, (_, *texts) in enumerate(FOREIGN):
            for place, text in enumerate(texts):
                host.call("honcho_record_turn", user_message=text, conversation_id=f"{number} {place}")

        for question, wanted, other in FOREIGN:
            found = host.call("honcho_search", query=question)
            assert wanted in found and other not in found, question


def test_another_languages_stop_word_is_still_a_word_or_a_name(journal):
    shelf = Shelf(journal)
    shelf.add(*{word for words in KEPT.values() for word in words.split()})

    for query, words in KEPT.items():
        assert set(shelf.find(query)) >= set(words.split()), query


def test_stop_words_count_in_quotes_and_when_there_is_nothing_else(journal):
    shelf = Shelf(journal)
    shelf.add("Sein oder nicht sein", "Nicht heute")

    assert shelf.find("sein oder nicht sein")[0] == "Sein oder nicht sein"
    assert shelf.find('Wer schrieb "oder nicht"?') == ["Sein oder nicht sein"]


SMALL_TALK = """ok|OK.|yes|No|thanks!|Thank you so much!!|hi|Hi there|lol|hahaha|sounds good|👍|👍🏽🎉
|go on||...|+1|2|ok, thanks, that's great :D|thaaanks|okkk|coooool|Good morning!|how are you?|yes please
|got it|hmm|that works|danke|Vielen Dank!|alles klar|merci beaucoup|d'accord|sí, gracias|jajaja|va bene
|obrigada|dank je wel|tack|tusen takk|kiitos|dziękuję|dziekuje|Спасибо большое|да|ευχαριστώ|好的
|好的，谢谢|嗯嗯|ありがとうございます|네"""
WORTH_A_LOOK_UP = """my cat?|Lisbon|who am I?|what did I do?|thanks, and my dentist?|ok book the flight
|4471|Go|work|no milk|good dog|morning run|God|the problem|C++|hi, I'm Dana|meine Katze?
|Danke, und der Zahnarzt?|我的猫|北京|好的，我的护照呢|кошка|Paris?|R|and you said?"""


@pytest.mark.parametrize(
    ("texts", "expected"), [(SMALL_TALK, True), (WORTH_A_LOOK_UP, False)], ids=["is", "not"]
)
def test_small_talk_is_told_from_what_is_worth_a_look_up(texts, expected):
    assert [text for text in texts.split("|") if questions.is_small_talk(text) != expected] == []
