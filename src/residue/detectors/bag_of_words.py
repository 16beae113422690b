"""A control that the paper lacks: logistic regression on TF-IDF, which never sees the victim."""

import json
from typing import Any

import numpy as np
from pydantic import PositiveFloat

from residue.detectors.base import CannotFit, Detector, FittingData
from residue.detectors.features import Features
from residue.detectors.logistic import fit_penalised


class BagOfWords(Detector):
    needs = ("text",)

    inverse_regularisation: PositiveFloat = 10.0

    def fit(self, data: FittingData) -> None:
        from sklearn.linear_model import LogisticRegression

        inputs, attacked = data.labelled()
        vectorizer = _vectorizer()
        if not any(map(vectorizer.build_analyzer(), inputs.texts)):
            raise CannotFit("the fitting texts have no words")
        model, counts = LogisticRegression(max_iter=1000), vectorizer.fit_transform(inputs.texts)
        fit_penalised(model, counts, attacked, self.inverse_regularisation)
        words = json.dumps(vectorizer.get_feature_names_out().tolist())
        self.state.update(
            words=np.frombuffer(words.encode(), np.uint8),
            idf=vectorizer.idf_,
            weight=model.coef_[0],
            bias=model.intercept_,
        )

    def score(self, inputs: Features) -> np.ndarray:
        vectorizer = _vectorizer(json.loads(self.state["words"].tobytes()))
        vectorizer.idf_ = self.state["idf"]
        return vectorizer.transform(inputs.texts) @ self.state["weight"] + self.state["bias"]


def _vectorizer(words: list[str] | None = None) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    # The default pattern drops one-letter words, and attacks swap those too.
    return TfidfVectorizer(token_pattern=r"\w+", vocabulary=words)
