"""Trains and tunes Moses as its manual's baseline does, but with eflomal's links in place of GIZA++'s slower ones."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path

from harness import EFLOMAL, Argument, Bench, Corpus, Usage, run, write_lines
from symmetrize import grow_diag_final_and, read_links

TUNING_SEARCH = "-search-algorithm 1 -cube-pruning-pop-limit 400 -stack 400"
TEST_SEARCH = "-search-algorithm 1 -cube-pruning-pop-limit 2000 -stack 2000"


@dataclass
class Moses:
    """One corpus's system. In its folder, `f` is the source and `e` the target."""

    bench: Bench
    corpus: Corpus
    cpu: float = 0.0

    @property
    def folder(self) -> Path:
        return self.bench.kept / f"moses-{self.corpus.name}"

    def shell(self, line: str, *arguments: Argument) -> Usage:
        """`$M` is Moses's folder, `$S` its scripts, and `$K` KenLM's programs."""
        places = {
            "M": self.bench.peer("moses"),
            "S": self.bench.peer("moses") / "scripts",
            "K": self.bench.peer("kenlm"),
        }
        setup = "".join(f"{name}={shlex.quote(str(path))}; " for name, path in places.items())
        script = f'set -eo pipefail; cd "$0"; exec >>log 2>&1; {setup}{line}'
        usage = run("bash", "-c", script, self.folder, *arguments)
        self.cpu += usage.cpu
        return usage

    def train(self) -> float:
        """The CPU seconds from raw text to tuned weights."""
        record = self.folder / "cpu.json"
        if not record.exists():
            (self.folder / "model").mkdir(parents=True, exist_ok=True)
            self.prepare()
            self.shell('"$1" --overwrite -s clean.f -t clean.e -f forward -r reverse', EFLOMAL)
            pairs = zip(read_links(self.folder / "forward"), read_links(self.folder / "reverse"), strict=True)
            joined = (" ".join(f"{i}-{j}" for i, j in sorted(grow_diag_final_and(*pair))) for pair in pairs)
            write_lines(self.folder / "aligned.grow-diag-final-and", joined)
            self.shell('"$K/lmplz" -o 5 -S 1G <train.e >lm.arpa; "$K/build_binary" lm.arpa lm.bin')
            self.shell(
                '"$S/training/train-model.perl" -root-dir . -corpus clean -f f -e e -first-step 4 -cores 1'
                " -alignment-file aligned -alignment grow-diag-final-and -reordering msd-bidirectional-fe"
                ' -lm "0:5:$PWD/lm.bin:8" -distortion-limit "$1"',
                self.corpus.distortion_limit,
            )
            self.shell(
                '"$S/training/mert-moses.pl" "$PWD/dev.f" "$PWD/dev.e" "$M/bin/moses" "$PWD/model/moses.ini"'
                ' --mertdir "$M/bin" --batch-mira --return-best-dev --maximum-iterations 8 --decoder-flags "$1 -v 0"',
                TUNING_SEARCH,
            )
            record.write_text(json.dumps(self.cpu))
        return float(json.loads(record.read_text()))

    def prepare(self) -> None:
        split = '"$S/tokenizer/' + (
            'escape-special-chars.perl"' if self.corpus.is_tokenized else 'tokenizer.perl" -l "$4"'
        )
        for index, side in enumerate("fe"):
            files = [self.corpus.split(name)[index] for name in ["train", "dev", "test"]]
            each = f'gzip -dcf "$1" | {split} >train.{side}; {split} <"$2" >dev.{side}; {split} <"$3" >test.{side}'
            self.shell(each, *files, self.corpus.languages[index])
            if not self.corpus.is_tokenized:
                self.shell(
                    '"$S/recaser/train-truecaser.perl" --model "case.$1" --corpus "train.$1";'
                    " for name in train dev test; do"
                    ' "$S/recaser/truecase.perl" --model "case.$1" <"$name.$1" >cased; mv cased "$name.$1"; done',
                    side,
                )
        self.shell('"$S/training/clean-corpus-n.perl" train f e clean 1 80')

    def test_config(self) -> Path:
        """The tuned system, with just the phrases that the test text needs."""
        self.train()
        if not (self.folder / "filtered").exists():
            self.shell('"$S/training/filter-model-given-input.pl" filtered mert-work/moses.ini test.f')
        return self.folder / "filtered/moses.ini"

    def translate(self) -> Path:
        restore = '"$S/recaser/detruecase.perl" | "$S/tokenizer/detokenizer.perl" -l "$2"'
        restore = '"$S/tokenizer/deescape-special-chars.perl"' if self.corpus.is_tokenized else restore
        if not (self.folder / "output").exists():
            line = f'"$M/bin/moses" -f "$1" {TEST_SEARCH} -v 0 <test.f | {restore} >partial; mv partial output'
            self.shell(line, self.test_config(), self.corpus.languages[1])
        return self.folder / "output"
