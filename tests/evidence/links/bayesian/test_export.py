from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from pgmpy.readwrite import BIFReader

from lucene_mles.errors import InputError, NotFoundError
from lucene_mles.evidence.links.bayesian import picture
from lucene_mles.evidence.links.bayesian.export import to_pgmpy, write_bif, write_picture
from lucene_mles.evidence.links.bayesian.learning import learn_network
from tests.evidence.links.bayesian.planted import rows, tangled

SVG = "{http://www.w3.org/2000/svg}"
IDS = [
    "wheat",
    "Wheat",
    "wheat_2",
    "http://example.org/a#b",
    'a, b | (c) {d}; "e" /* f = g',
    "defaulted table-1 variable probability",
    "小麦",
    "大麦",
    "<script>&\x01\n",
    "café",
]


@pytest.fixture(scope="module")
def network():
    return learn_network(*map(rows, tangled(len(IDS))), len(IDS))


def drawn(network, path, around=None):
    """The categories in the picture, and all its text."""
    write_picture(network, IDS, path / "network.svg", around)
    root = ElementTree.parse(path / "network.svg").getroot()
    return {title.text for title in root.iter(f"{SVG}title")}, " ".join(root.itertext())


def test_the_pgmpy_model_is_valid_and_named_after_the_categories(network):
    model = to_pgmpy(network, IDS)
    assert model.check_model()
    assert {"C[wheat]", "LC[小麦]"} < set(model)
    assert len(model.edges) == (network.parents >= 0).sum()


def test_pgmpy_reads_the_bif_back_whatever_the_ids(network, tmp_path):
    write_bif(network, IDS, tmp_path / "network.bif")
    read = BIFReader(tmp_path / "network.bif", include_properties=True).get_model()
    names = {v: f"{v.split('_')[0]}[{unquote(read.nodes[v]['category'])}]" for v in read}
    model = to_pgmpy(network, IDS)
    assert sorted(names.values()) == sorted(model)
    assert names["C_cafe"] == "C[café]"
    for table in read.get_cpds():
        original = model.get_cpds(names[table.variable])
        assert [names[variable] for variable in table.variables] == original.variables
        assert table.values == pytest.approx(original.values)


def test_the_picture_escapes_ids(network, tmp_path):
    shown, text = drawn(network, tmp_path)
    assert shown == {*IDS[:8], "<script>&\ufffd\ufffd", "café"}
    assert "All 10 modelled categories" in text


def test_a_big_network_is_cut_to_its_largest_categories(network, tmp_path, monkeypatch):
    monkeypatch.setattr(picture, "MAX_ROWS", 2)
    shown, text = drawn(network, tmp_path)
    assert shown == {IDS[place] for place in network.sizes.argsort()[-2:]}
    assert "The 2 largest of the 10" in text


def test_a_neighbourhood_holds_the_categories_joined_to_its_centre(tmp_path):
    labels = rows([[a, b, a] for a in (0, 1) for b in (0, 1)] * 50)
    network = learn_network(labels, rows([[0, 0, 0]] * 200), 3)
    assert drawn(network, tmp_path, "wheat")[0] == {"wheat", "wheat_2"}


def test_mistakes_are_reported(network, tmp_path):
    with pytest.raises(NotFoundError, match='Did you mean "café"'):
        drawn(network, tmp_path, "cafe")
    with pytest.raises(InputError, match="cannot be written"):
        write_bif(network, IDS, tmp_path / "missing" / "network.bif")
