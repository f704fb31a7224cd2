"""Train from an OpenSearch index, tag it, tag new documents on their way in, and search.

    python examples/opensearch_categorised_search.py http://127.0.0.1:9200

It makes an index of the demo's news items, and deletes it afterwards.
"""

import sys
import tempfile
import uuid
from pathlib import Path

from opensearchpy import helpers

from lucene_mles import Categorizer, read_corpus
from lucene_mles.adapters import opensearch
from lucene_mles.cli.demo import SAMPLE

QUERY = "wheat harvest prices"

client = opensearch.connect(sys.argv[1] if len(sys.argv) > 1 else None)
index = f"mles-example-{uuid.uuid4().hex}"
news = (
    {"_id": each.id, "title": each.title, "body": each.contents, "labels": each.labels}
    for each in read_corpus(SAMPLE / "news.tsv")
)
client.indices.create(index=index)
try:
    helpers.bulk(client, news, index=index, refresh=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        Categorizer.train(Path(folder) / "model", opensearch.read_index(client, index)) as model,
    ):
        report = opensearch.tag_index(model, client, index)
        print(f"Tagged {report.tagged} documents in place.")

        arrivals = [{"_id": "new", "body": "Dry weather cut the wheat harvest, farmers said."}]
        helpers.bulk(client, opensearch.tag_actions(model, arrivals), index=index, refresh=True)
        print("Tagged on the way in:", client.get(index=index, id="new")["_source"]["category"])

        words = {"match": {"body": QUERY}}
        for mode in ("boost", "filter"):
            query = opensearch.category_query(model, client, index, QUERY, words, mode=mode)
            found = client.search(index=index, body={"query": query})
            print(f"\nWith a {mode}:")
            for hit in found["hits"]["hits"][:3]:
                print(f"  {hit['_score']:.2f}", hit["_source"]["category"], hit["_source"]["body"])
finally:
    client.indices.delete(index=index)
