"""Walking a Lucene token stream inside the JVM: one JNI call for a text, and no lock."""

from collections.abc import Callable
from functools import cache

from lucene_mles import jvm
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene.handles import (
    Expression,
    argument,
    call,
    constant,
    function,
    in_order,
    repeat,
    routine,
)

_STREAM = "lucene.analysis.TokenStream"
_ATTRIBUTES = "lucene.analysis.tokenattributes"
_BUILDER = "java.lang.StringBuilder"


@cache
@jvm.exclusive()
def term_lines() -> Callable[[JavaObject, str], str]:
    """(analyser, text) -> a line for each term."""
    return _lines([("java.lang.CharSequence", argument(2))], "CharTerm")


@cache
@jvm.exclusive()
def token_lines() -> Callable[[JavaObject, str], str]:
    """(analyser, text) -> four lines for each token: term, start, end and position increment."""
    numbers = [
        call(f"int {_ATTRIBUTES}.OffsetAttribute.startOffset()", argument(3)),
        call(f"int {_ATTRIBUTES}.OffsetAttribute.endOffset()", argument(3)),
        call(
            f"int {_ATTRIBUTES}.PositionIncrementAttribute.getPositionIncrement()",
            _attribute(argument(0), "PositionIncrement"),
        ),
    ]
    values = [("java.lang.CharSequence", argument(2)), *(("int", each) for each in numbers)]
    return _lines(values, "CharTerm", "Offset")


@cache
@jvm.exclusive()
def placed_term_lines() -> Callable[[JavaObject, str], str]:
    """(analyser, text) -> two lines for each token: start and term."""
    start = call(f"int {_ATTRIBUTES}.OffsetAttribute.startOffset()", argument(3))
    return _lines([("int", start), ("java.lang.CharSequence", argument(2))], "CharTerm", "Offset")


@cache
@jvm.exclusive()
def start_lines() -> Callable[[JavaObject, str], str]:
    """(analyser, text) -> a line for each token's start."""
    start = call(f"int {_ATTRIBUTES}.OffsetAttribute.startOffset()", argument(2))
    return _lines([("int", start)], "Offset")


def _lines(
    values: list[tuple[str, Expression]], *attributes: str
) -> Callable[[JavaObject, str], str]:
    """Each value has its Java type. Its arguments are the stream, the output, and `attributes`."""
    stream, out, newline = argument(0), argument(1), constant("\n")
    append = f"{_BUILDER} {_BUILDER}.append({{}})".format
    lines = [
        call(append("java.lang.String"), call(append(kind), out, value), newline)
        for kind, value in values
    ]
    walk = in_order(
        call(f"void {_STREAM}.reset()", stream),
        repeat(call(f"boolean {_STREAM}.incrementToken()", stream), *lines),
        call(f"void {_STREAM}.end()", stream),
        call(f"void {_STREAM}.close()", stream),
        call("java.lang.String java.lang.Object.toString()", out),
    )
    arguments = [
        stream,
        call(f"void {_BUILDER}.new()"),
        *(_attribute(stream, a) for a in attributes),
    ]
    start = call(routine(walk, len(arguments)), *arguments)
    opened = call(
        f"{_STREAM} lucene.analysis.Analyzer.tokenStream(java.lang.String, java.lang.String)",
        argument(0),
        constant("contents"),
        argument(1),
    )
    return function(call(routine(start, 1), opened))


def _attribute(stream: Expression, name: str) -> Expression:
    return call(
        "lucene.util.Attribute lucene.util.AttributeSource.addAttribute(java.lang.Class)",
        stream,
        constant(java(f"org.apache.{_ATTRIBUTES}.{name}Attribute")),
    )
