"""Makes a program in a container end with its client, as `docker exec` passes on no kill."""

from pathlib import Path

_ENGINES = ("docker", "podman", "nerdctl")
_OPTIONS_WITH_A_VALUE = {"-e", "--env", "--env-file", "-u", "--user", "-w", "--workdir", "--index"}
# All that a container learns of the client's death is that input ends. When that or the program
# does, the shell kills its process group, which the runtime makes anew for each `exec`.
_UNTIL_INPUT_ENDS = '{ cat; kill -9 0; } | { "$@"; kill -9 0; }'


def tied_to_input(command: list[str]) -> list[str]:
    """The command, with a supervising shell inside the container if it is an engine's `exec`.

    >>> tied_to_input(["docker", "exec", "-i", "box", "knp"])[3:6], tied_to_input(["knp"])
    (['box', 'sh', '-c'], ['knp'])
    """
    names = [Path(word).name for word in command]
    if "exec" not in names or not any(
        name.startswith(_ENGINES) for name in names[: names.index("exec")]
    ):
        return command
    at = names.index("exec") + 1
    while at < len(command) and command[at].startswith("-"):
        at += 2 if command[at] in _OPTIONS_WITH_A_VALUE else 1
    outside, inside = command[: at + 1], command[at + 1 :]
    return [*outside, "sh", "-c", _UNTIL_INPUT_ENDS, "sh", *inside] if inside else command
