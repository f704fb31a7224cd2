import pytest

from lucene_mles import Columns
from lucene_mles.adapters.lucene.side_labels import read_labels


@pytest.mark.parametrize(
    "content",
    [
        "tag\toil\nb\toil\tgas\n",
        "id,oil,gas\ntag,1,0\nb,1,1\n",
        "id,labels\ntag,[oil]\nb,\"['oil', 'gas']\"\n",
        '{"id": "tag", "cats": {"oil": 1}}\n{"id": "b", "cats": {"oil": 1, "gas": 1}}',
    ],
)
def test_labels_beside_an_index_are_read_like_those_of_a_corpus(tmp_path, content):
    (tmp_path / "a").write_text(content)
    assert read_labels(tmp_path / "a", Columns(), "utf-8") == {"tag": ["oil"], "b": ["oil", "gas"]}
