"""The plan of classes can be taught as it stands."""

import re

import pytest
from course.notebooks import BY_NAME, LESSONS, assert_none

import markov_cpsi as mc

PLAN = BY_NAME["manual/teaching"]


def classes(*courses):
    """Return the rows of the plan under these headings."""
    sections = [PLAN.prose.split(f"\n## {course}\n")[1].split("\n## ")[0] for course in courses]
    return re.findall(r"^\| \d+ \|.*", "".join(sections), re.MULTILINE)


EVERY_COURSE = ("Markov chains", "Change points", "After both courses")


@pytest.mark.parametrize("courses", [EVERY_COURSE[:1], EVERY_COURSE[1:2], EVERY_COURSE], ids=str)
def test_no_class_skips_a_prerequisite(courses):
    taught = [lesson for row in classes(*courses) for lesson in PLAN.links(row.split("|")[2])]
    assert taught
    assert_none(
        [
            f"{lesson} needs {needed}"
            for place, lesson in enumerate(taught)
            for needed in lesson.prerequisites
            if needed not in taught[:place]
        ]
    )


def test_a_widget_links_to_a_lesson_of_its_class_or_to_the_manual():
    for row in classes(*EVERY_COURSE):
        lessons, widgets = row.split("|")[2:4]
        assert "`" not in widgets, "a name in backticks would link to the API reference"
        for target in PLAN.links(widgets):
            shows_it = target in PLAN.links(lessons) and "widgets." in target.code
            assert shows_it or target == BY_NAME["manual/widgets"], row


def test_which_function_sends_readers_to_lessons_for_each_analysis():
    guide = BY_NAME["manual/choosing"]
    calls = re.findall(r"^\| [^|]* \| ([^|]*`[^|]*) \| (\[.*) \|$", guide.prose, re.MULTILINE)
    assert calls and all(guide.links(links)[0] in LESSONS for _, links in calls)
    analyses = [name for name in mc.__all__ if re.search(r"^(detect|fit|select)_|_test$", name)]
    assert_none([name for name in analyses if not any(f"`{name}(" in call for call, _ in calls)])
