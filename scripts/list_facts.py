"""Print docs/facts.md from the facts' definitions.

python scripts/list_facts.py > docs/facts.md
"""

from relsage.qualitative.pair_definitions import GRADED, PAPER, RIVALS, Definition

HEADING = """# The facts about a pair

`scripts/list_facts.py` generates this page. A and B are the two boxes. A fact with several
numbers is a *ladder*: it is stated once for each number that is passed, as `inside-0.5`."""
SETS = {"paper": PAPER, "graded": GRADED, "rivals": RIVALS}
RIVALS_NOTE = "Only third objects that are at least as sure as A count."


def line(definition: Definition) -> str:
    scale = 100 if "#%" in definition.wording else 1
    rungs = "/".join(f"{round(scale * rung, 6):g}" for rung in definition.rungs)
    return f"- `{definition.name}`: {definition.wording.format('A', 'B').replace('#', rungs)}"


def main() -> None:
    print(HEADING)
    for name, definitions in SETS.items():
        print(f"\n## `{name}`\n", *map(line, definitions), sep="\n")
    print(f"\n{RIVALS_NOTE}")


if __name__ == "__main__":
    main()
