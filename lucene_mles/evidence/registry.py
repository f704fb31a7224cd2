"""The sources that training fits, by name. Adding one here is all that it needs."""

from lucene_mles.evidence.corrections import Corrections
from lucene_mles.evidence.encoder.source import Encoder
from lucene_mles.evidence.knn import Knn
from lucene_mles.evidence.linear.source import Linear
from lucene_mles.evidence.naive_bayes import NaiveBayes
from lucene_mles.evidence.or_gate import OrGate
from lucene_mles.evidence.phrases import Phrases
from lucene_mles.evidence.source import Source

SOURCES: dict[str, type[Source]] = {
    kind.name: kind for kind in (Linear, Knn, NaiveBayes, OrGate, Phrases, Encoder, Corrections)
}
