"""The options that a refusal suggests, for files shaped like public data sets."""

import pytest

from termwise.errors import OptionsNeeded
from tests.tables.reading import labelled, refusal, unlabelled


def lines(pattern):
    rows = [
        pattern.format(
            text=f"word{'s' * n} of a rather long text",
            n=n,
            id=f"{n * 7919:x}0f",
            flag=n % 2,
            name=["ham", "spam"][n % 2],
        )
        for n in range(12)
    ]
    return "\n".join(rows) + "\n"


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        (
            "a.csv",
            "id,comment,rude,threat\n" + lines("{id},{text},{flag},0"),
            "--text comment --label rude --label threat",
        ),
        ("a.csv", "v1,v2,,\n" + lines("{name},{text},,"), "--text v2 --label v1"),
        (
            "a.csv",
            "url,body,paid,new,Class\n" + lines("http://a.example/{id}{id},{text},{flag},0,{name}"),
            "--text body --label Class",
        ),
        ("a.csv", ",0,1\n" + lines("{n},{text},{flag}"), "--text 0 --label 1"),
        (
            "a.csv",
            "What do you think of our shop?,Stars\n" + lines("{text},{flag}"),
            "--text What do you think of our shop? --label Stars",
        ),
        ("a.csv", "'text','label'\n" + lines("'{text}','{name}'"), "--quotechar '"),
        ("a.tsv", lines('"{text}, too\t{flag}\t{id}'), "--no-header --text 1 --label 2"),
        ("a.txt", lines("{text};{name}"), "--no-header --text 1 --label 2"),
        (
            "a.txt",
            lines("{n}_!_{flag}_!_{name}_!_{text}_!_"),
            "--no-header --delimiter _!_ --text 4 --label 3",
        ),
        ("a.label", lines("{name}:x {text}"), "--no-header --delimiter space --label 1 --text 2"),
        (
            "a.jsonl",
            lines('{{"idx": {n}, "sentence": "{text}", "y": {flag}}}'),
            "--text sentence --label y",
        ),
    ],
    ids=lambda value: value if value.startswith("--") else "",
)
def test_the_suggestion_is_what_a_person_would_choose(file, name, content, options):
    with pytest.raises(OptionsNeeded) as caught:
        labelled(file(content, name))
    assert " ".join(caught.value.options) == options


def test_a_number_in_the_data_is_not_the_column_of_that_number(file):
    with pytest.raises(OptionsNeeded, match="--no-header"):
        unlabelled(file("2,the first of the texts\n1,b\n2,c\n1,d\n"), text="2")
    assert len(unlabelled(file("0,1\nx,a\n"), text="1")) == 1


@pytest.mark.parametrize(
    "pattern", ["Dear {name}, {text}", "\t{text}", "{text} http://a.example", "{text} :: {text}"]
)
def test_prose_is_still_one_text_a_line(file, pattern):
    assert len(unlabelled(file(lines(pattern), "a.txt"))) == 12


def test_a_first_row_with_a_long_text_is_data_though_its_label_is_rare(file):
    rows = [f"rare\t{'long text ' * 20}", *(f"usual\tshort text {letter}" for letter in "abcd")]
    assert "Try: --no-header --text 2 --label 1" in refusal(file("\n".join(rows), "a.tsv"))
