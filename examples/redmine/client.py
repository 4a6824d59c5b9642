#!/usr/bin/env python3
"""An ordinary python-redmine client: lists, creates, updates and reads back.

    client.py URL KEY
"""
import sys

from redminelib import Redmine


def main(url: str, key: str) -> None:
    redmine = Redmine(url, key=key)
    print("signed in as", redmine.user.get("current").login)

    def urgent() -> list[int]:
        return [issue.id for issue in redmine.issue.filter(project_id=2, priority_id=4, status_id="open", sort="id:desc")]

    before = urgent()
    made = redmine.issue.create(project_id=2, subject="Refund is late", description="Line one\nline two")
    print("created:", made.status.name, made.priority.name, made.project.name)

    redmine.issue.update(made.id, priority_id=4, status_id=2, notes="Raised by phone")
    issue = redmine.issue.get(made.id, include=["journals"])
    entry = list(issue.journals)[-1]
    print("read back:", issue.status.name, issue.priority.name, repr(issue.description))
    print("journal:", entry.notes, [detail["name"] for detail in entry.details])
    print("first in the list:", urgent() == [made.id, *before])


if __name__ == "__main__":
    main(*sys.argv[1:])
