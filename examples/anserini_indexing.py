"""Train from an Anserini index, tag a copy of it, add documents to that, and search it."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from lucene_mles import Categorizer, read_corpus
from lucene_mles.adapters.lucene import CategorySearcher, TaggingIndexer, read_index, tag_index
from lucene_mles.cli.demo import SAMPLE
from lucene_mles.jvm import java

with TemporaryDirectory() as folder:
    plain, tagged = Path(folder, "plain"), Path(folder, "tagged")

    # The index that you already have: Anserini's own, with labels in its raw JSON.
    anserini = java("io.anserini.index.SimpleIndexer")(
        ["-index", str(plain), "-storeRaw", "-input", "", "-collection", "JsonCollection"]
    )
    for story in read_corpus(SAMPLE / "news.tsv"):
        anserini.addRawDocument(
            json.dumps({"id": story.id, "contents": story.text, "labels": story.labels})
        )
    anserini.close()

    with Categorizer.train(Path(folder, "model"), read_index(plain)) as model:
        tag_index(model, plain, tagged)

        with TaggingIndexer(model, tagged, ["-storeRaw"], append=True) as indexer:
            indexer.add_doc_dict({"id": "new", "contents": "Farmers finish the wheat harvest"})

        # In place of the path, this also takes a Pyserini LuceneSearcher.
        with CategorySearcher(model, tagged) as searcher:
            print("Query:", [hit.id for hit in searcher.categorize("wheat harvest")])
            for hit in searcher.search("wheat harvest", k=3):
                print(hit.docid, f"{hit.score:.2f}", hit.categories)
            print("Facets:", searcher.facets("wheat harvest"))
