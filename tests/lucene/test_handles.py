from concurrent.futures import ThreadPoolExecutor

from lucene_mles import jvm
from lucene_mles.lucene.handles import argument, call, constant, function, in_order, repeat, routine

NEXT = "java.lang.String java.util.StringTokenizer.nextToken()"
APPEND = "java.lang.StringBuilder java.lang.StringBuilder.append(java.lang.String)"


@jvm.exclusive()
def joiner(end):
    """(words, glue) -> each word with the glue after it, then `end`."""
    words, glue, out = map(argument, range(3))
    body = in_order(
        repeat(
            call("boolean java.util.StringTokenizer.hasMoreTokens()", words),
            call(APPEND, out, call(NEXT, words)),
            call(APPEND, out, glue),
        ),
        call("java.lang.String java.lang.Object.toString()", call(APPEND, out, constant(end))),
    )
    return function(
        call(
            routine(body, 3),
            call("void java.util.StringTokenizer.new(java.lang.String)", argument(0)),
            argument(1),
            call("void java.lang.StringBuilder.new()"),
        )
    )


def test_a_loop_runs_in_java():
    assert joiner("!")("wheat 𠮷 oil", "+") == "wheat+𠮷+oil+!"


def test_arguments_are_evaluated_in_order_and_cast():
    with jvm.exclusive():
        token = call(NEXT, argument(0))
        joined = call("java.lang.String java.lang.String.concat(java.lang.String)", token, token)
        twice = call("java.lang.String java.lang.String.repeat(int)", joined, constant(2))
        words = call("void java.util.StringTokenizer.new(java.lang.String)", argument(0))
        run = function(call(routine(twice, 1), words))
    assert run("a b", None) == "abab"


def test_threads_call_functions_while_another_holds_the_lock():
    functions = {end: joiner(end) for end in "!?"}

    def run(end):
        jvm.attach()
        return {functions[end]("a b", "-") for _ in range(2000)}

    with jvm.exclusive(), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, "!?!?", timeout=60)) == [{"a-b-!"}, {"a-b-?"}] * 2
