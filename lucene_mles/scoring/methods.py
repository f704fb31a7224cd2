"""The methods by name."""

from lucene_mles.scoring.blend import Blend
from lucene_mles.scoring.knn import Knn
from lucene_mles.scoring.linear import Linear
from lucene_mles.scoring.method import Scorer
from lucene_mles.scoring.naive_bayes import NaiveBayes
from lucene_mles.scoring.or_gate import OrGate
from lucene_mles.scoring.statistics import Statistics

SCORERS: dict[str, type[Scorer]] = {
    kind.name: kind for kind in (Blend, Knn, Linear, NaiveBayes, OrGate)
}


def scorers_for(statistics: Statistics) -> dict[str, Scorer]:
    """All the methods. Each builds its matrix when it is first used."""
    knn, linear = Knn(statistics), Linear(statistics)
    scorers = Blend(knn, linear), knn, linear, NaiveBayes(statistics), OrGate(statistics)
    return {scorer.name: scorer for scorer in scorers}
