"""Ask, infer and aim again, until the result is confident or the queries run out."""

from msgspec.structs import replace

from recover.learning.problem import Problem
from recover.learning.results import LearnedSupports
from recover.likelihood.rounds import first_queries, review
from recover.likelihood.schedule import blind_budget
from recover.likelihood.task import Evidence, Task
from verifiers.errors import OutOfTime


def learn(problem: Problem) -> LearnedSupports:
    """The method "likelihood" of ``learn_supports``."""
    task = Task.of(problem)
    evidence, queries = Evidence.none(task.n), first_queries(task)
    last, rounds = None, 0
    while True:
        rounds += 1
        try:
            answers = problem.ask.sum_answers(task.real_queries(queries), 1, problem.deadline)
            evidence = evidence.extended(queries, answers)
            last = review(task, evidence, rounds, last.vectors if last else None, problem.deadline)
        except OutOfTime:
            if last is None:
                raise
            return replace(last.result, queries=problem.ask.queries, note="time ran out")
        if last.queries is None:
            return last.result
        queries, asked = last.queries, len(evidence.answers)
        problem.progress(asked, task.budget or max(2 * asked, blind_budget(task)))
