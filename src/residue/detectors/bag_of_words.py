"""A control that the paper lacks: logistic regression on TF-IDF, which never sees the victim."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat

from residue.detectors.base import CannotFit, Detector, FittingData
from residue.detectors.features import Features
from residue.detectors.logistic import fit_penalised
from residue.stats.bootstrap import Bootstrap


class BagOfWords(Detector):
    needs = ("text",)

    inverse_regularisation: PositiveFloat = 10.0

    def fit(self, data: FittingData) -> None:
        inputs, attacked = data.labelled()
        vectorizer = _vectorizer()
        if not any(map(vectorizer.build_analyzer(), inputs.texts)):
            raise CannotFit("the fitting texts have no words")
        points = vectorizer.fit_transform(inputs.texts)
        words = json.dumps(vectorizer.get_feature_names_out().tolist())
        self.state.update(words=np.frombuffer(words.encode(), np.uint8), idf=vectorizer.idf_)
        self.state.update(self._regress(points, attacked, np.ones(len(attacked))))

    def fit_again(self, data: FittingData, boot: Bootstrap) -> Iterator[Self]:
        """They keep the fit's TF-IDF, so that each text is read once."""
        inputs, attacked = data.labelled()
        points = self._points(inputs)
        for counts in boot.weights(inputs.ids)[1:]:
            if len(rows := np.flatnonzero(counts)):
                found = self._regress(points[rows], attacked[rows], counts[rows])
                yield self.with_state(self.state | found)

    def score(self, inputs: Features) -> np.ndarray:
        return self.score_each([self], inputs)[0]

    def score_each(self, refits: Sequence[Self], inputs: Features) -> np.ndarray:
        points = self._points(inputs)
        return np.stack([points @ one.state["weight"] + one.state["bias"] for one in refits])

    def _points(self, inputs: Features) -> Any:
        vectorizer = _vectorizer(json.loads(self.state["words"].tobytes()))
        vectorizer.idf_ = self.state["idf"]
        return vectorizer.transform(inputs.texts)

    def _regress(self, points: Any, labels: np.ndarray, counts: np.ndarray) -> dict[str, Any]:
        from sklearn.linear_model import LogisticRegression

        model = LogisticRegression(max_iter=1000)
        fit_penalised(model, points, labels, self.inverse_regularisation, counts)
        return {"weight": model.coef_[0], "bias": model.intercept_}


def _vectorizer(words: list[str] | None = None) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    # The default pattern drops one-letter words, and attacks swap those too.
    return TfidfVectorizer(token_pattern=r"\w+", vocabulary=words)
