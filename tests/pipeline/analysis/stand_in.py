"""Stands in for Juman++ or KNP: `stand_in.py juman|knp LOG`. Each start adds its pid to LOG.

Its phrases end at 、 and are all predicates. Some words make it misbehave as the real ones do.
"""

import os
import subprocess
import sys
import time
from pathlib import Path


def log(pid):
    with Path(sys.argv[2]).open("a") as file:
        print(pid, file=file)


def morpheme(word):
    return f"{word} {word} {word} 名詞 6 普通名詞 1 * 0 * 0 NIL"


def juman(sentence):
    if "眠" in sentence:
        log(subprocess.Popen(["sleep", "600"]).pid)
        time.sleep(600)
    if "欠" in sentence or any(character <= "~" for character in sentence):
        sentence = sentence[1:]
    words = sentence.replace("、", "、\n").split("\n")
    return [morpheme(word) for word in words if word]


def knp(morphemes):
    text = "".join(morphemes)
    if "死" in text:
        sys.exit("out of memory")
    while "喋" in text:
        print("* 1D")
    if len(morphemes) > 200:
        return [";; Too many mrphs"]
    lines = ["# S-ID:1 KNP:0.1"]
    for at, line in enumerate(morphemes, 1):
        head = f"{-1 if at == len(morphemes) else at}D <用言:動><用言代表表記:{line.split(' ')[0]}>"
        lines += [f"* {head}", f"+ {head}", line]
    return ["EOS", *lines] if "重" in text else lines


def main(role):
    sys.stdin.reconfigure(encoding="utf-8")
    sys.stdout.reconfigure(encoding="utf-8")
    log(os.getpid())
    held = []
    for line in sys.stdin:
        line = line.removesuffix("\n")
        if role == "juman":
            print(*juman(line), "EOS", sep="\n", flush=True)
        elif line == "EOS":
            print(*knp(held), "EOS", sep="\n", flush=True)
            held = []
        else:
            held.append(line)


if __name__ == "__main__":
    main(sys.argv[1])
