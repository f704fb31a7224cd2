"""The work on each document, done inside the JVM, so that a batch takes one JNI call.

Values cross as JSON. Run from Python, the same steps would take several calls per document, and
all under one lock.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import msgspec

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

OBJECT, STRING, ITERABLE = "java.lang.Object", "java.lang.String", "java.lang.Iterable"
_MAPPER = "com.fasterxml.jackson.databind.ObjectMapper"


def mapped(items: Expression, body: Expression, *context: Expression) -> Expression:
    """A list of the values of `body`, whose arguments are an item and up to two of `context`."""
    out, rest, passed = argument(0), argument(1), map(argument, range(2, 2 + len(context)))
    value = call(routine(body, 1 + len(context)), following(rest), *passed)
    loop = repeat(call("boolean java.util.Iterator.hasNext()", rest), appended(out, value))
    return given(in_order(loop, out), new_list(), iterator(items), *context)


def given(body: Expression, *arguments: Expression) -> Expression:
    """`body`, with these values as its arguments."""
    return call(routine(body, len(arguments)), *arguments)


def times(count: Expression, *steps: Expression) -> Expression:
    """A counted loop. Since a boolean counts as 0 or 1, it is also an `if`."""
    handles = java("java.lang.invoke.MethodHandles")
    count = call("int java.lang.Math.abs(int)", count, static=True)
    counter = java("java.util.Collections").singletonList(count.type().returnType())
    body = handles.dropArguments(handles.dropReturn(in_order(*steps)), 0, counter)
    return handles.countedLoop(count, None, body)


def exists(value: Expression) -> Expression:
    return call(f"boolean java.util.Objects.nonNull({OBJECT})", value, static=True)


def new_list() -> Expression:
    return call("void java.util.ArrayList.new()")


def appended(items: Expression, value: Expression) -> Expression:
    return call(f"boolean java.util.List.add({OBJECT})", items, value)


def item(items: Expression, place: int) -> Expression:
    return call(f"{OBJECT} java.util.List.get(int)", items, constant(place))


def iterator(items: Expression) -> Expression:
    return call(f"java.util.Iterator {ITERABLE}.iterator()", items)


def following(rest: Expression) -> Expression:
    return call(f"{OBJECT} java.util.Iterator.next()", rest)


def joined(first: Expression, second: Expression) -> Expression:
    concat = f"{ITERABLE} com.google.common.collect.Iterables.concat({ITERABLE}, {ITERABLE})"
    return call(concat, first, second, static=True)


def as_text(term: Expression) -> Expression:
    return call(f"{STRING} lucene.util.BytesRef.utf8ToString()", term)


def parsed(json: Expression) -> Expression:
    read = f"{OBJECT} {_MAPPER}.readValue({STRING}, java.lang.Class)"
    return call(read, constant(_mapper()), json, constant(java(OBJECT)))


def answering(body: Expression) -> Callable[[JavaObject, JavaObject], Any]:
    """A `function` whose lists, strings and numbers come back as Python's."""
    write = f"{STRING} {_MAPPER}.writeValueAsString({OBJECT})"
    run = function(call(write, constant(_mapper()), body))

    def answer(first: JavaObject, second: JavaObject) -> Any:
        jvm.attach()
        return msgspec.json.decode(run(first, second))

    return answer


def for_each(body: Expression) -> Callable[[JavaObject, Sequence[Any]], list[Any]]:
    """(object, values) -> the answer of `body`, given a value and the object, for each value."""
    run = answering(mapped(parsed(argument(1)), body, argument(0)))
    return lambda subject, values: run(subject, to_json(values))


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def java_list(items: list[JavaObject]) -> JavaObject:
    """In one call, without `jvm.exclusive`, and without pyjnius copying the items back."""
    jvm.attach()
    signature = "([Ljava/lang/Object;)Ljava/util/List;"
    return jvm.static_method("java.util.Arrays", "asList", signature)(
        items, pass_by_reference=False
    )


@cache
def _mapper() -> JavaObject:
    return java(_MAPPER)()
