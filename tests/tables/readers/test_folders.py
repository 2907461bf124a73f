from tests.support import needs_posix
from tests.tables.reading import labelled, pairs, refusal, texts


def test_each_folder_is_a_class_and_hidden_files_are_skipped(file, tmp_path):
    for name in ("pos/1.txt", "neg/deep/2", "pos/.DS_Store", ".git/HEAD", "README", "index.csv"):
        file(name, name)
    assert pairs(tmp_path) == [("neg/deep/2", "neg"), ("pos/1.txt", "pos")]
    rows = labelled(tmp_path)
    assert (rows.files[1], rows.without_label) == (str(tmp_path / "pos/1.txt"), 1)


def test_a_flat_folder_has_texts_without_labels(file, tmp_path):
    file("one\r\ntwo", "a.txt")
    assert texts(tmp_path) == ["one\r\ntwo"]


@needs_posix
def test_a_link_back_up_is_followed_once(file, tmp_path):
    file("a", "pos/1.txt")
    (tmp_path / "pos/loop").symlink_to(tmp_path)
    assert pairs(tmp_path) == [("a", "pos")]


def test_a_folder_of_tables_is_not_read_as_texts(file, tmp_path):
    assert "no text files" in refusal(tmp_path)
    file("text,label\na,x\n")
    assert "*.csv" in refusal(tmp_path)


def test_sogou_needs_its_encoding(corpora):
    folder = corpora / "sogou-raw-folders"
    assert "--encoding" in refusal(folder)
    rows = labelled(folder, encoding="gb18030")
    assert (len(rows), len(set(rows.labels))) == (12, 4)


def test_several_flat_folders_are_classes_but_not_beside_a_folder_of_classes(file, tmp_path):
    for name in ("pos/1.txt", "neg/2.txt", "more/odd/3.txt"):
        file(name, name)
    assert labelled([tmp_path / "pos", tmp_path / "neg"]).labels == ["pos", "neg"]
    assert labelled([tmp_path / "pos", tmp_path / "more"]).labels == ["odd"]
