"""The default analyser: SudachiPy's morphemes, and rules that count predicates as KNP does."""

from collections.abc import Sequence
from importlib.metadata import version

from konkyo_corpus.tokens import dictionary
from konkyo_pipeline.analysis.results import Analysis, Failure, structure_of


class SudachiAnalyzer:
    def __init__(self) -> None:
        self._tokenizer = dictionary().tokenizer()
        self.fingerprint = f"sudachi rules 0, dictionary {version('sudachidict-core')}"

    def analyze(self, texts: Sequence[str]) -> list[Analysis | Failure]:
        return [self._analyze(text) for text in texts]

    def _analyze(self, text: str) -> Analysis | Failure:
        words, count, before, last = [], 0, "", ""
        for morpheme in self._tokenizer.tokenize(text):
            kind, subkind = morpheme.part_of_speech()[:2]
            helper = subkind == "非自立可能" and before in ("接続助詞", "普通名詞")
            if kind in ("動詞", "形容詞", "形状詞", "名詞", "副詞") and not helper:
                words.append(morpheme.normalized_form())
                count += kind not in ("名詞", "副詞")
                last = kind
            before = subkind
        main = words.pop() if words else ""
        return Analysis(count + (last == "名詞"), main, structure_of(main, words))
