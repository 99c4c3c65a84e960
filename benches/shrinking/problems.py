"""The problems of problems.rb for Hypothesis. Prints JSON: for each, [seeds at the minimum, evaluations]."""

import itertools
import json
import sys

from hypothesis import HealthCheck, Phase, Verbosity, assume, given, seed, settings
from hypothesis import strategies as st


def heaps(least, size):
    if size == 0:
        return st.none()
    node = st.integers(min_value=least).flatmap(
        lambda key: st.tuples(st.just(key), heaps(key, size // 2), heaps(key, size // 2))
    )
    return st.none() | node


def keys(heap):
    return [heap[0], *keys(heap[2]), *keys(heap[1])] if heap else []


def merge(one, other):
    if not (one and other):
        return one or other
    if other[0] < one[0]:
        one, other = other, one
    return (one[0], merge(one[2], other), one[1])


def binheap(heap):
    return heap is None or [heap[0], *keys(merge(heap[1], heap[2]))] == sorted(keys(heap))


def short_sum(numbers):
    return (sum(numbers) + 32768) % 65536 - 32768


def literal_zero_divisor(term):
    return isinstance(term, tuple) and (term[::2] == ("/", 0) or any(map(literal_zero_divisor, term[1:])))


def evaluate(term):
    if not isinstance(term, tuple):
        return term
    left, right = evaluate(term[1]), evaluate(term[2])
    return left + right if term[0] == "+" else left // right


def calculator(term):
    assume(not literal_zero_divisor(term))
    return evaluate(term) is not None


def coupling(items):
    assume(all(item < len(items) for item in items))
    return all(target == index or items[target] != index for index, target in enumerate(items))


def deletion(items, index):
    assume(index < len(items))
    return items.count(items[index]) == 1


def difference(low, high, smallest):
    return [st.integers(min_value=1)] * 2, [smallest], lambda a, b: a < 10 or not low <= abs(a - b) <= high


integers = st.lists(st.integers())
bounded = st.lists(st.integers(-32768, 32767), max_size=10).filter(lambda items: short_sum(items) < 256)
terms = st.deferred(
    lambda: st.integers() | st.tuples(st.just("+"), terms, terms) | st.tuples(st.just("/"), terms, terms)
)
sized = st.integers(1, 100).flatmap(lambda n: st.lists(st.integers(0, 1000), min_size=n, max_size=n))
PROBLEMS = {
    "binheap": (
        [st.integers(0, 20).flatmap(lambda size: heaps(0, size))],
        [((0, None, (0, (0, None, None), (1, None, None))),)],
        binheap,
    ),
    "bound5": (
        [st.tuples(*[bounded] * 5)],
        [(lists,) for lists in itertools.permutations([[-32768], [-1], [], [], []])],
        lambda lists: short_sum(itertools.chain(*lists)) < 5 * 256,
    ),
    "calculator": ([terms], [(("/", 0, ("+", 0, 0)),)], calculator),
    "coupling": ([st.lists(st.integers(0, 10))], [([1, 0],)], coupling),
    "deletion": ([integers, st.integers(0, 10)], [([0, 0], 0)], deletion),
    "difference zero": difference(0, 0, (10, 10)),
    "difference small": difference(1, 4, (10, 6)),
    "difference one": difference(1, 1, (10, 9)),
    "distinct": ([integers], [([0, 1, -1],), ([0, 1, 2],)], lambda items: len(set(items)) < 3),
    "large union list": (
        [st.lists(integers)],
        [([[0, 1, -1, 2, -2]],)],
        lambda lists: len(set(itertools.chain(*lists))) < 5,
    ),
    "length list": ([sized], [([900],)], lambda items: max(items) < 900),
    "nested lists": ([st.lists(integers)], [([[0] * 11],)], lambda lists: sum(map(len, lists)) <= 10),
    "reverse": ([integers], [([0, 1],)], lambda items: items[::-1] == items),
}


def falsify(strategies, holds, number):
    """The last failing arguments, and how often the property ran after it first failed."""
    failing, evaluations = None, 0

    @seed(number)
    @settings(
        database=None,
        deadline=None,
        max_examples=10**6,
        phases=[Phase.generate, Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(st.tuples(*strategies))
    def test(arguments):
        nonlocal failing, evaluations
        evaluations += failing is not None
        try:
            assert holds(*arguments)
        except (AssertionError, ZeroDivisionError):
            failing = arguments
            raise

    try:
        test()
    except (AssertionError, ZeroDivisionError):
        pass
    return failing, evaluations


results = {}
for name, (strategies, smallest, holds) in PROBLEMS.items():
    runs = [falsify(strategies, holds, number) for number in range(1, int(sys.argv[1]) + 1)]
    results[name] = [sum(failing in smallest for failing, _ in runs), sum(count for _, count in runs)]
json.dump(results, sys.stdout)
