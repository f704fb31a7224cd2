"""The methods as their formulas read, over dictionaries. Words are their own terms."""

from collections import Counter
from math import log, prod, sqrt


class Reference:
    def __init__(self, documents):
        self.documents = [(Counter(each.text.split()), each.labels) for each in documents]
        self.totals = sum((counts for counts, _ in self.documents), Counter())
        labels = {label for _, labels in self.documents for label in labels}
        self.meta = {
            label: sum((counts for counts, own in self.documents if label in own), Counter())
            for label in labels
        }

    def idf(self, term):
        frequency = sum(term in counts for counts, _ in self.documents)
        return log((len(self.documents) + 1) / max(frequency, 1))

    def knn(self, text, category, query_size=200):
        vector = {t: (1 + log(n)) * self.idf(t) for t, n in Counter(text.split()).items()}
        known = [term for term in vector if term in self.totals]
        query = sorted(known, key=lambda term: -round(vector[term], 9))[:query_size]
        meta = {term: count * self.idf(term) for term, count in self.meta[category].items()}
        lengths = prod(sqrt(sum(x * x for x in each.values())) for each in (vector, meta))
        return sum(vector[term] * meta.get(term, 0) for term in query) / (lengths or 1)

    def nb(self, text, category):
        inside, words, vocabulary = self.meta[category], self.totals.total(), len(self.totals)
        size = sum(category in labels for _, labels in self.documents)
        log_odds = log(size / (len(self.documents) - size or 0.5))
        for term in filter(self.totals.__contains__, text.split()):
            log_odds += log((inside[term] + 1) / (inside.total() + vocabulary))
            outside = self.totals[term] - inside[term]
            log_odds -= log((outside + 1) / (words - inside.total() + vocabulary))
        return log_odds

    def or_gate(self, text, category):
        inside, words = self.meta[category], self.totals.total()

        def weight(term):
            others = prod(
                (inside.total() - inside[h]) * words / ((words - self.totals[h]) * inside.total())
                for h in inside
                if h != term
            )
            return min(inside[term] / (len(inside) * self.totals[term]) * others, 0.999)

        return -log(prod(1 - weight(term) for term in set(text.split()) if term in inside))
