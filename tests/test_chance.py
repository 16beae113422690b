import pytest
from scipy.stats import binomtest

from residue.attacks.chance import check_accuracy
from residue.core.errors import ResidueError


def stops(right, total, classes, shifts=1):
    """A wrong answer is one of the next `shifts` classes, in turn."""
    labels = [row % classes for row in range(total)]
    moves = [(row >= right) * (1 + row // classes % shifts) for row in range(total)]
    predictions = [(label + move) % classes for label, move in zip(labels, moves, strict=True)]
    try:
        check_accuracy(predictions, labels, list(map(str, range(classes))))
    except ResidueError:
        return True
    return False


@pytest.mark.parametrize(("right", "total"), [(0, 0), (0, 1), (1, 2), (0, 5), (3, 12), (450, 1000)])
def test_a_few_texts_or_a_merely_poor_model_do_not_stop_the_run(right, total):
    assert not stops(right, total, 2)


@pytest.mark.parametrize(("right", "total"), [(0, 6), (2, 12), (300, 1000)])
def test_far_below_chance_stops_it(right, total):
    assert stops(right, total, 2)


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_the_test_is_the_binomial_one(classes):
    for total in range(1, 25):
        for right in range(total // classes // 2 + 1):
            chance = binomtest(right, total, 1 / classes, alternative="less").pvalue
            assert stops(right, total, classes, classes - 1) == (chance <= 0.025)


@pytest.mark.parametrize(("total", "classes"), [(12, 6), (20, 14), (100, 77)])
def test_among_many_classes_a_few_texts_show_shifted_labels(total, classes):
    assert stops(0, total, classes)
    assert not stops(0, total, classes, shifts=2)
    assert not stops(0, classes, classes)


def test_the_relabelling_that_fits_is_named_without_the_classes_that_stay():
    labels, predictions = [0, 1, 2] * 10 + [3], [1, 2, 0] * 10 + [3]
    expected = (
        "only 1 of 31 .* 20% .*changing 'a' to 'b', 'b' to 'c', 'c' to 'a' would make 31 right"
    )
    with pytest.raises(ResidueError, match=expected):
        check_accuracy(predictions, labels, "abcde")


def test_no_relabelling_is_offered_for_a_model_of_another_task():
    with pytest.raises(ResidueError, match="No relabelling fits"):
        check_accuracy([3] * 30, [0, 1, 2] * 10, "abcd")
