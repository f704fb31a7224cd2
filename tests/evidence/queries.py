"""Short texts in four intents, written for these tests."""

from lucene_mles import Document

INTENTS = {
    "lost card": [
        "I have lost my card",
        "my card is missing",
        "someone stole my card",
        "I left my card on the train",
        "cannot find my card anywhere",
    ],
    "exchange rate": [
        "what is the exchange rate today",
        "which rate do you use for euros",
        "the exchange rate was wrong",
        "how many dollars do I get for a pound",
        "is the rate the same at weekends",
    ],
    "close account": [
        "I want to close my account",
        "please delete my account",
        "how do I terminate the account",
        "shut my account down",
        "cancel my account for good",
    ],
    "change address": [
        "I have a new address",
        "how do I change my address",
        "update my home address",
        "my postcode is out of date",
        "send letters to another address",
    ],
}
QUERIES = [
    Document(f"{intent} {number}", text, [intent])
    for intent, texts in INTENTS.items()
    for number, text in enumerate(texts)
]


def best(model, text):
    return next((hit.id for hit in model.classify(text, top=1)), None)
