import unittest
from datetime import date

from timesheet.entries import Entry
from timesheet.report import Row, render_table, summarize


class ReportTest(unittest.TestCase):
    def test_entries_are_added_up_by_project_and_sorted(self) -> None:
        day = date(2025, 3, 3)
        logged = [("Shop", 30), ("Logo", 45), ("Shop", 60)]
        rows = summarize([Entry(day, "Acme", *work) for work in logged])
        self.assertEqual(rows, [Row("Acme", "Logo", 45), Row("Acme", "Shop", 90)])

    def test_the_total_is_rounded_once(self) -> None:
        self.assertEqual(
            render_table([Row("Acme", "Logo", 20), Row("Acme", "Shop", 20)]),
            "Client  Project  Hours\n"
            "Acme    Logo      0.33\n"
            "Acme    Shop      0.33\n"
            "Total             0.67\n",
        )

    def test_an_empty_report_says_so(self) -> None:
        self.assertEqual(render_table([]), "No entries.\n")
