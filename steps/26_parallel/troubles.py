"""Step 26's troubles in the trial: tools that are slow, or that never answer."""

from steps.trial.assistant.day import Json
from steps.trial.assistant.draft import Draft, calls_in
from steps.trial.assistant.table import task, trouble

TIMEOUT = 0.1  # real seconds


@trouble("26.1", {"four": 4, "many": 19})
def parcels(day: Draft, count: int) -> None:
    errand = day.visit(f"The model tracked {count} parcels at once, and the first was the slowest.")
    for number in range(count):
        errand.look_up(tool="track_parcel", fault="" if number else "is slow")


@trouble("26.1")
def one_id(day: Draft) -> None:
    def reshape(turn: Json) -> None:
        for call in calls_in(turn):
            call["id"] = "call_0"

    errand = day.visit("The provider gave three calls the same id.", api="chat", stream=False)
    errand.reshapes, errand.has_own_ids = [reshape], True
    for _ in range(3):
        errand.look_up(tool="track_parcel")


@trouble("26.1")
def refund_in_a_thread(day: Draft) -> None:
    errand = day.visit("The model asked for a refund between two lookups.")
    errand.look_up()
    errand.refund()
    errand.look_up()


@trouble("26.5", {"alone": (1, 0), "first": (1, 3), "every-place": (8, 1)})
def hung_carrier(day: Draft, counts: tuple[int, int]) -> None:
    hung, others = counts
    errand = day.visit(f"The carrier never answered {hung} of {hung + others} calls.", tool_timeout=TIMEOUT)
    for _ in range(hung):
        errand.look_up(tool="track_parcel", fault="hangs", is_due=False)
    for _ in range(others):
        errand.look_up(tool="track_parcel")


@trouble("26.5", needs=[23])
def hung_payment(day: Draft) -> None:
    errand = day.visit("The bank paid a refund, and then never answered.", tool_timeout=TIMEOUT)
    errand.refund(fault="hangs")


task(26, "hung-carrier", "A tool never answers", "hung-carrier:first")
