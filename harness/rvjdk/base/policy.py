"""What a command says when it hands out material that a language model wrote. docs/review.md has the whole list."""


def bar_from_upstream(material: str) -> str:
    return (
        f"A language model wrote {material}. OpenJDK's policy (openjdk.org/legal/ai) bars model-generated content "
        "from its repositories, pull requests and bug reports."
    )
