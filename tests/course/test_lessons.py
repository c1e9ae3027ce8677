"""A student can follow the lessons in order, with what `make lab` installs."""

import re
import sys
from configparser import ConfigParser

from course.notebooks import LESSONS, NBS, assert_none


def test_each_opens_with_a_question_and_its_answer():
    opening = re.compile(r"# .*[^?]\n\n> .+\?\W* \S")
    assert_none([lesson for lesson in LESSONS if not opening.match(lesson.prose)])


def test_each_ends_with_a_recap_exercises_and_references():
    def ending(lesson):
        return re.findall(r"^## (.*)", lesson.prose, re.MULTILINE)[-3:]

    assert_none([each for each in LESSONS if ending(each) != ["Recap", "Exercises", "References"]])


def test_each_has_two_exercises_or_more_with_their_solutions():
    def is_solved(text):
        return text.count('collapse="true"') >= len(re.findall(r"\*\*Exercise \d", text)) >= 2

    assert_none([lesson for lesson in LESSONS if not is_solved(lesson.prose)])


def test_prerequisites_are_earlier_lessons():
    # The two halves of the course start afresh.
    starts = [LESSONS[0], next(each for each in LESSONS if str(each).startswith("selective/"))]
    assert_none([each for each in LESSONS if not each.prerequisites and each not in starts])
    pairs = [(lesson, needed) for lesson in LESSONS for needed in lesson.prerequisites]
    assert_none([f"{a} needs {b}" for a, b in pairs if not (b.is_lesson and b < a)])


def test_the_lab_extra_has_all_that_the_lessons_import():
    settings = ConfigParser(default_section="unused")
    settings.read(NBS.parent / "settings.ini", encoding="utf-8")
    wanted = settings["DEFAULT"]["requirements"] + settings["extras"]["lab"]
    installed = {"markov_cpsi", *sys.stdlib_module_names, *re.findall(r"\w+", wanted)}
    imports = re.compile(r"^ *(?:from (?=\S+ import )|import )(\w+)", re.MULTILINE)
    used = [(lesson, name) for lesson in LESSONS for name in imports.findall(lesson.code)]
    assert_none([f"{lesson}: {name}" for lesson, name in used if name.lower() not in installed])
