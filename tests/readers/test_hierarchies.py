import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles.errors import InputError, LimitError
from lucene_mles.readers.tables import write_table
from lucene_mles.readers.vocabularies import read_vocabulary

TREE = {"Food, Drink": [], "Tea": ["Food, Drink"], "Green": ["Tea"], "Garden": []}
LAYOUTS = {
    "google.txt": "# Version: 1\n7 - Food, Drink\n8 - Food, Drink > Tea\n"
    "9 - Food, Drink > Tea > Green\n5 - Garden",
    "no-ids.txt": "Food, Drink\nFood, Drink > Tea\nFood, Drink > Tea > Green\nGarden",
    "leaves.txt": "Food, Drink > Tea > Green\nFood, Drink > Tea\nGarden",
    "slashes.txt": "/Garden\n/Food, Drink/Tea\n/Food, Drink/Tea/Green",
    "shop.txt": "gid://s/f     : Food, Drink\ngid://s/f-1   : Food, Drink > Tea\n"
    "gid://s/f-1-1 : Food, Drink > Tea > Green\ngid://s/g     : Garden",
    "paths.tsv": "f\tFood, Drink\nt\tFood, Drink > Tea\ng\tFood, Drink > Tea > Green\nx\tGarden",
    "path-column.csv": 'id;Full path\n1;"Food, Drink > Tea > Green"\n2;Garden',
    "sheet.csv": '7,"Food, Drink",,\n8,"Food, Drink",Tea,\n9,"Food, Drink",Tea,Green\n5,Garden,,',
    "iab-content.tsv": "Relational ID System\t\t\tTiered Categories\t\t\tExtension\n"
    "Unique ID\tParent\tName\tTier 1\tTier 2\tTier 3\t\n1\t\tFood, Drink\tFood, Drink\t\t\t\n"
    "X2\t1\tTea\tFood, Drink\tTea\t\tSCD\n3\t99\tGreen\tFood, Drink\tTea\tGreen\t\n"
    "4\t4\tGarden\tGarden\t  ",
    "iab-audience.tsv": "\tUnique ID\tParent ID\tCondensed Name (1st, Last Tier)\tTier 1\tTier 2\t"
    "Tier 3\t*Notes\n\t1\t\tF\tFood, Drink\t\t\t\n\t2\t1\tF | T\tFood, Drink\tTea\t\t\n"
    "\t3\t2\tF | G |\tFood, Drink\tTea\tGreen\t\n\t4\t\tG\tGarden\t\t\t",
    "iab-1.tsv": "IAB Code\tTier\tIAB Category\nI1\tTier 1\tFood, Drink\nI2\tTier 1\tGarden\n"
    "I1-1\tTier 2\tTea\nI1-1-1\tTier 3\tGreen",
    "depths.csv": "id;level;name\n1;0;Food, Drink\n2;1;Tea\n3;2;Green\n4;0;Garden",
    "outline.csv": "Level 1;Level 2;Level 3\nFood, Drink;;\n;Tea;\n;;Green\nGarden;;",
    "sub.csv": "Category;Sub-category;Sub-subcategory\nFood, Drink;Tea;Green\nGarden;;",
    "above.csv": "id;name;category;subcategory\n1;Green;Food, Drink;Tea\n2;Garden;;",
    "pipes.csv": "id;path\n1;Food, Drink\n2;Food, Drink|Tea\n3;Food, Drink|Tea|Green\n4;Garden",
    "sql.csv": "category_id;title;parent_id\n1;Food, Drink;0\n2;Tea;1.0\n3;Green;2\n4;Garden;NULL",
    "camel.csv": "conceptUri;preferredLabel;broaderConceptUri\na;Food, Drink;\n"
    "b;Tea;a\nc;Green;b\nd;Garden;",
    "by-name.csv": "Name;Parent category\nFood, Drink;\nTea;Food, Drink\nGreen;Tea\nGarden;",
    "named.csv": "id;term;Broader term\n1;Food, Drink;\n2;Tea;Food, Drink\n3;Green;Tea\n4;Garden;",
}


def tree(path):
    concepts = read_vocabulary(path, "en").concepts
    return {c.name("en"): [concepts[id].name("en") for id in c.broader] for c in concepts.values()}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_hierarchy(write, name):
    assert tree(write(name, LAYOUTS[name])) == TREE
    windows = LAYOUTS[name].replace("\n", "\r\n").encode("utf-16")
    assert tree(write(name, windows)) == TREE


def test_a_concept_without_an_id_is_known_by_its_path(write):
    concepts = read_vocabulary(write("a.txt", "A > Other\nB > Other"), "en").concepts
    assert set(concepts) == {"A", "B", "A > Other", "B > Other"}


def test_a_sign_in_a_name_makes_no_path(write):
    assert set(tree(write("a.tsv", "a\tAge > 65\nb\tTea\nc\tCorn"))) == {"Age > 65", "Tea", "Corn"}


def test_a_concept_is_not_taken_for_a_header(write):
    path = write("a.tsv", "cat1\tCategory 1\nparenting\tTopic\ncat2\tCategory 2")
    assert list(tree(path)) == ["Category 1", "Topic", "Category 2"]


def test_an_unknown_column_of_ids_is_pointed_out(write, caplog):
    assert tree(write("a.csv", "id,name,oben\na,A,\nb,B,a")) == {"A": [], "B": []}
    assert '"oben" holds ids' in caplog.text


def test_a_row_for_each_parent_gives_several(write):
    assert tree(write("a.csv", "id,name,parent\n1,A,\n2,B,\n3,C,1\n3,C,2"))["C"] == ["A", "B"]


def test_levels_that_show_no_parents_give_none(write, caplog):
    assert tree(write("a.csv", "id,name,level\n1,A,1\n2,B,1\n3,C,2"))["C"] == []
    assert 'no parent for "3"' in caplog.text


def test_a_table_may_give_synonyms_and_definitions(write):
    path = write("a.csv", "id,name,synonyms,description\n<w>,Wheat,Durum; Spelt,A grain")
    wheat = read_vocabulary(path, "en").concepts["w"]
    assert (wheat.all_names("en"), wheat.definition("en")) == (
        ["Wheat", "Durum", "Spelt"],
        "A grain",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id\tname\tparent\necon\tE\t\noil\tO\tecno", '3: the parent "ecno" .*mean "econ"'),
        ("id\tname\tparent\n1\tE\t\n2\tE\t\n3\tO\tE", '4: the parent "E" names several'),
        ("1 - A\n2 - A > B\n3 - A > b > C", '3: the parent "A > b" has no row'),
        ("Nr\tBegriff\n1\tA\n2\tB", "1: .*looks like a header"),
        ("key\tvalue\na\tA", "1: .*looks like a header"),
        ("Kennung\tBegriff\na\tA\nb\tB", "1: .*looks like a header"),
        ("SIC code\tSIC title\na\tA", "1: .*looks like a header"),
        ("a\tA\t\nb\tB\ta", "1: the third column could hold parents"),
        ("Wheat\nCorn", '1: .*"name" alone'),
    ],
)
def test_a_table_that_would_be_misread_is_refused(write, content, message):
    with pytest.raises(InputError, match=f"a.txt, line {message}"):
        tree(write("a.txt", content))


@pytest.mark.parametrize("top", ["", "19999"], ids=["chain", "cycle"])
def test_a_hierarchy_past_the_limit_is_refused(write, top):
    rows = "".join(f"{n},c{n},{n - 1}\n" for n in range(1, 20_000))
    for content in (f"id,name,parent\n0,c0,{top}\n{rows}", "a\n" + " > ".join("a" * 20_000)):
        with pytest.raises(LimitError, match="MLES_MAX_DEPTH"):
            tree(write("a.txt", content))


def test_a_small_cycle_is_allowed(write):
    assert tree(write("a.csv", "id,name,parent\n1,A,2\n2,B,1")) == {"A": ["B"], "B": ["A"]}


@given(st.lists(st.integers(0, 99), min_size=2, max_size=12), st.sampled_from(["csv", "xlsx"]))
def test_parents_paths_and_levels_agree(tmp_path, draws, suffix):
    paths, parents = [], []
    for number, draw in enumerate(draws):
        parents.append(draw % (number + 1) - 1)
        paths.append([*(paths[parents[-1]] if parents[-1] >= 0 else []), f"N, {number}"])
    expected = {path[-1]: path[-2:-1] for path in paths}
    for rows in (
        [["id", "name", "parent"], *([n, p[-1], parents[n]] for n, p in enumerate(paths))],
        [["path"], *([" > ".join(path)] for path in paths)],
        [[f"L{level}" for level in range(1, 13)], *([*path, ""] for path in paths)],
    ):
        write_table(tmp_path / f"a.{suffix}", rows)
        assert tree(tmp_path / f"a.{suffix}") == expected
