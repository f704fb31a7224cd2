"""Tag the documents of your own IndexWriter, and filter your own IndexSearcher by category."""

from tempfile import TemporaryDirectory

from lucene_mles import Categorizer, read_corpus
from lucene_mles.adapters.lucene import add_tags, filter_query
from lucene_mles.cli.demo import SAMPLE
from lucene_mles.jvm import java

Document = java("org.apache.lucene.document.Document")
StoredField = java("org.apache.lucene.document.StoredField")

directory = java("org.apache.lucene.store.ByteBuffersDirectory")()
config = java("org.apache.lucene.index.IndexWriterConfig")()
writer = java("org.apache.lucene.index.IndexWriter")(directory, config)

stories = list(read_corpus(SAMPLE / "news.tsv"))
with TemporaryDirectory() as folder, Categorizer.train(folder, stories) as model:
    for story, hits in zip(stories, model.classify_batch(stories), strict=True):
        document = Document()
        document.add(StoredField("headline", f"{story.id} {story.title}"))
        writer.addDocument(add_tags(document, hits))
writer.close()

reader = java("org.apache.lucene.index.DirectoryReader").open(directory)
searcher = java("org.apache.lucene.search.IndexSearcher")(reader.getContext())
for hit in searcher.search(filter_query("farming"), 5).scoreDocs:
    print(reader.storedFields().document(hit.doc).get("headline"))
reader.close()
