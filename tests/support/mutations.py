"""Damage for Hypothesis to do to a valid file, which reaches further into a parser than noise does."""

from hypothesis import strategies as st

_TROUBLE = [b"\0", b"\n", b"\r", b"%", b"%00", b"..", b"/", b"=", b"[", b'"', b"\\", b"-", b"9" * 30, b"\xff"]


def _spliced(sample, edits):
    for position, length, inserted in edits:
        sample = sample[:position] + inserted + sample[position + length :]
    return sample


def mutated(sample):
    """`sample` with a few stretches replaced."""
    edit = st.tuples(
        st.integers(0, len(sample)), st.integers(0, 12), st.sampled_from(_TROUBLE) | st.binary(max_size=4)
    )
    return st.lists(edit, min_size=1, max_size=3).map(lambda edits: _spliced(sample, edits))
