import io
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import make_rows, make_tokenizer

from residue.core.errors import ResidueError
from residue.study.datasets.glosses import CLASSES, make_glosses
from residue.study.datasets.nict_jle import read_corpus
from residue.study.datasets.own_files import import_files
from residue.study.datasets.samples import check_fitting_sample, sample_inputs
from residue.study.datasets.splits import (
    SplitSettings,
    cut_texts,
    make_splits,
    name_classes,
    read_dataset,
)
from residue.user_files.source import FileOptions

TOKENIZER = make_tokenizer()


def numbered(count, prefix):
    """Sorted by label, as IMDB is."""
    texts = [f"{prefix} {row}" for row in range(count)]
    return pd.DataFrame({"text": texts, "label": [2 * row // count for row in range(count)]})


@pytest.mark.parametrize(("count", "limit", "dev"), [(200, 1000, 20), (200, 7, 7), (200, 0, 0)])
def test_dev_is_a_tenth_of_the_training_inputs_up_to_a_limit(count, limit, dev):
    inputs = make_splits(numbered(count, "a"), numbered(50, "b"), SplitSettings(dev_limit=limit))
    assert [(inputs.split == name).sum() for name in ("train", "dev", "test")] == [
        count - dev,
        dev,
        50,
    ]
    assert inputs.id.is_unique


def test_a_sample_is_mixed_and_lies_inside_every_larger_one():
    inputs = make_splits(numbered(20, "a"), numbered(2000, "b"), SplitSettings())
    small, large = (sample_inputs(inputs, "test", size) for size in (200, 500))
    assert small.id.tolist() == large.id.tolist()[:200]
    assert small.label.mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("start", [30, 80, 99])
def test_a_later_start_takes_other_test_texts_for_as_long_as_there_are_any(start):
    files = numbered(20, "a"), numbered(100, "b")
    before, after = (make_splits(*files, SplitSettings(test_start=one)) for one in (0, start))
    used, taken = sample_inputs(before, "test", start), sample_inputs(after, "test", 40)
    assert taken.id.isin(used.id).sum() == max(0, start - 60)
    assert sorted(after.id) == sorted(before.id)
    assert after.query("split != 'test'").equals(before.query("split != 'test'"))


def test_a_start_past_the_last_test_text_is_refused():
    with pytest.raises(ResidueError, match="passes over 100 test inputs, and there are only 100"):
        make_splits(numbered(20, "a"), numbered(100, "b"), SplitSettings(test_start=100))


def test_training_texts_that_recur_in_test_are_not_attacked():
    inputs = make_splits(numbered(10, "a"), numbered(4, "a"), SplitSettings(dev_limit=0))
    assert set(sample_inputs(inputs, "train").text) == {f"a {row}" for row in range(4, 10)}


def test_data_that_leaves_nothing_to_fit_or_score_is_refused(caplog):
    settings = SplitSettings(dev_limit=0)
    check_fitting_sample(make_splits(numbered(10, "a"), numbered(4, "a"), settings))
    assert "4 training inputs recur" in caplog.text
    with pytest.raises(ResidueError, match="train and test files the same"):
        check_fitting_sample(make_splits(numbered(10, "a"), numbered(10, "a"), settings))
    with pytest.raises(ResidueError, match="there are 9 training inputs"):
        check_fitting_sample(make_splits(numbered(9, "a"), numbered(4, "b"), settings))


def test_a_long_text_is_cut_between_words():
    assert cut_texts(["big car, xyz house", "car"], TOKENIZER, 7) == ["big car,", "car"]


def test_a_victim_that_reads_the_end_of_a_text_keeps_the_end():
    tokenizer = make_tokenizer()
    tokenizer.truncation_side = "left"
    assert cut_texts(["big xyz car, house", "car"], tokenizer, 7) == ["car, house", "car"]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("abc é😀.,电", max_size=60), st.integers(4, 30))
def test_a_cut_text_is_a_prefix_that_fits(text, limit):
    (cut,) = cut_texts([text], TOKENIZER, limit)
    assert text.startswith(cut)
    assert len(TOKENIZER(cut).input_ids) <= limit
    assert cut == text or len(TOKENIZER(text).input_ids) > limit


def test_grades_are_put_on_the_papers_scale(tmp_path):
    pd.DataFrame({"text": ["a", "b", "c"], "label": [1.0, 4, 9]}).to_parquet(tmp_path / "rows")
    assert read_dataset(tmp_path / "rows", (1, 9)).label.tolist() == [0, 2.25, 6]
    with pytest.raises(ResidueError, match=r"row 3: the label 9\.0 is not a grade from 0 to 6"):
        read_dataset(tmp_path / "rows", (0, 6))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"content": ["a"], "label": [0]}, "no column 'text'"),
        ({"text": ["a", None], "label": [0, 1]}, "row 2: no text"),
        ({"text": ["a"], "label": [-1]}, "must hold class numbers"),
        ({"text": ["a"], "label": ["joy"]}, "must hold class numbers"),
    ],
)
def test_a_bad_dataset_is_refused_with_the_cause(rows, message, tmp_path):
    pd.DataFrame(rows).to_parquet(tmp_path / "rows")
    with pytest.raises(ResidueError, match=message):
        read_dataset(tmp_path / "rows")


def test_a_label_beyond_the_classes_is_refused():
    with pytest.raises(ResidueError, match="has the label 2, but its 2 classes"):
        name_classes(make_rows(6), make_rows(6), ["no", "yes"])


def test_wordnet_gives_distinct_one_word_synonyms_in_its_own_order(wordnet):
    assert wordnet.synonyms("Car") == (
        "auto",
        "automobile",
        "machine",
        "motorcar",
        "railcar",
        "gondola",
    )
    assert wordnet.synonyms("the") == ()


def test_glosses_are_balanced_and_the_splits_share_no_text(wordnet):
    train, test = make_glosses(wordnet).values()
    assert len(set(train.label.value_counts())) == len(set(test.label.value_counts())) == 1
    assert not set(train.text) & set(test.text)
    lookup = dict(zip(*pd.concat([train, test]).to_numpy().T, strict=True))
    animals = list(wordnet.definitions("noun.animal"))
    assert {CLASSES[lookup[text]] for text in animals if text in lookup} == {"animal"}


def corpus(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, text in files.items():
            zipped.writestr(f"NICT_JLE_4.1/{name}", text.encode("cp932"))
    return archive.getvalue()


def test_an_interview_becomes_the_learners_words_and_grade():
    interview = (
        "<head><SST_level>{}</SST_level></head>\r\n<A>Any <F>um</F> hobbies?</A>\r\n"
        '<B><F>Er</F> I <SC?>like</SC?> <.></.> <H pn="a name">XXX01</H>. <nvs>cough</nvs></B>\r\n'
        "<ctxt>A door opens.</ctxt><B><OL><nvs>laughter</nvs></OL></B><B>And\r\n<JP>寿司</JP>.</B>"
    )
    files = {
        "LearnerOriginal/file00012.txt": interview.format(9),
        "LearnerOriginal/file00001.txt": interview.format(3),
        "LearnerErrortagged/E_file00001.txt": interview.format(3),
    }
    found = {split: rows.to_numpy().tolist() for split, rows in read_corpus(corpus(files)).items()}
    text = "Er I like XXX01. And 寿司."
    assert found == {"train": [[text, 3]], "test": [[text, 9]]}


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (b"<html>Moved</html>", "is damaged"),
        (corpus({"README": ""}), "has no LearnerOriginal"),
        (
            corpus({"LearnerOriginal/file00001.txt": "<B>Hi</B>"}),
            "file00001.txt has no <SST_level>",
        ),
    ],
    ids=["not a zip", "no interview", "no grade"],
)
def test_a_bad_corpus_is_refused_with_the_cause(archive, message):
    with pytest.raises(ResidueError, match=message):
        read_corpus(archive)


def own_task(tmp_path, train, test, **settings):
    files = {"train": tmp_path / "train.csv", "test": tmp_path / "test.csv"}
    for file, text in zip(files.values(), (train, test), strict=True):
        file.write_text(text)
    return import_files(files, FileOptions(), "dataset", **settings)


def test_own_files_take_their_classes_from_the_training_file(tmp_path):
    splits, classes = own_task(tmp_path, "text,label\na b,5\nc d,1\n", "Text;Label\ne f;5.0\n")
    assert classes == ["1", "5"]
    assert (splits["train"].label.tolist(), splits["test"].label.tolist()) == ([1, 0], [1])
    with pytest.raises(ResidueError, match=r"test\.csv, line 2: the label '3' is unknown"):
        own_task(tmp_path, "text,label\na b,5\nc d,1\n", "text,label\ne f,3\n")


def test_a_grade_off_the_scale_is_refused_with_its_line(tmp_path):
    with pytest.raises(
        ResidueError, match=r"line 3: the grade is 7, but dataset\.grades is 0 to 6"
    ):
        own_task(tmp_path, "text,label\na b,2.5\nc d,7\n", "text,label\ne f,3\n", grades=(0, 6))
