import re
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctbench.formats.errors import InputError
from ctbench.hostutil.text import TextFormat
from ctbench.power.logs.header import LogOptions
from ctbench.power.logs.meter_log import read_log
from ctbench.power.summary import summarise

DATA = Path(__file__).parents[1] / "data/power"
# More rows than are read cell by cell at the start.
LONG = 3000
reusing_the_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def summary(tmp_path):
    def of(text, **hints):
        path = tmp_path / "log.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return summarise(read_log(path, LogOptions(**hints)))

    return of


@pytest.mark.parametrize(
    ("name", "meter", "samples", "duration_s", "mean_w", "energy_j"),
    [
        ("fnirsi.txt", "FNIRSI", 12, 0.1, 2.5, 0.25),
        ("rd-usb.csv", "RD USB tester", 6, 2.5, 3.2, 8),
        ("joulescope.csv", "Joulescope", 5, 2, 2.98, 5.96),
        ("monsoon.csv", "Monsoon", 10, 0.2, 3, 0.6),
        ("sigrok.csv", "sigrok", 5, 1, 2.6, 2.6),
        ("labjack-format-1.csv", "LabJack T7", 6, 2.1, 3, 0.6),
        ("table.csv", "table", 15, 8, 2.281594, 18.25275),
    ],
)
def test_each_meter(name, meter, samples, duration_s, mean_w, energy_j):
    found = summarise(read_log(DATA / name))
    assert (found["meter"], found["samples"]) == (meter, samples)
    figures = found["duration_s"], found["mean_w"], found["energy_j"]
    assert figures == pytest.approx((duration_s, mean_w, energy_j), rel=1e-5)
    assert not any("no unit" in warning for warning in found["warnings"])


@pytest.mark.skipif(not shutil.which("sigrok-cli"), reason="sigrok-cli is not installed")
def test_what_sigrok_really_writes(summary):
    """Its demo device has two voltages, the first at -10 V. At 30 Hz it rounds the period."""
    device = ["-d", "demo:logic_channels=0:analog_channels=2", "-c", "samplerate=30"]
    command = ["sigrok-cli", *device, "--samples", "4", "-O", "csv:time=true"]
    text = subprocess.run(command, capture_output=True, timeout=60).stdout
    found = summary(text, columns={"2": "W"})
    assert (found["meter"], found["samples"], found["mean_w"]) == ("sigrok", 4, -10)
    assert found["duration_s"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    "text",
    [
        "time (s),power (W)\n0,2.5\n1,2.5\n2,2.5",
        "\ufeffTIME [MS];POWER [MW]\r\n0;2500\r\n1000;2500\r\n2000;2500\r\n;\r\n",
        "t_us\tp_uW\r0\t2.5e6\r1e6\t2.5e6\r2e6\t2.5e6\r",
        "Zeit in s;Leistung in W\n0,0;2,500\n1,0;2,500\n2,0;2,500\n",
        '"time/s","power/mW"\n"0","2,500.0"\n"1","2,500.0"\n"2","2,500.0"\n',
        "time (s);power (mW)\n0;2\u00a0500,0\n1;2\u00a0500,0\n2;2\u00a0500,0\n",
        "seconds, volts, milliamps\n0, 5, 500\n\n1, 5, 500\n2, 5, 500\n",
        "# time (s)  power (W)\n  0.0   2.5\n  1.0   2.5\n  2.0   2.5\n",
        "Power log\nVoltage (V),5.1\nRate,1\n\ntime (s),power (W)\n0,2.5\n1,2.5\n2,2.5\n",
        "time,power\nms,mW\n0,2500\n1000,2500\n2000,2500\n",
        "time (s),power (W)\n0 s,2.5 W\n1 s,2.5 W\ntime (s),power (W)\n2 s,2.5 W\n",
        "time (s),U (V),I (µA),Energy (mWh)\n0,5,5e5,0\n1,5,5e5,1\n2,5,5e5,2\n",
        "time (s),Power limit (W),Voltage (V),Current (A)\n0,9,5,.5\n1,9,5,.5\n2,9,5,.5\n",
        "timestamp,watts\n1790000000000,2.5\n1790000001000,2.5\n1790000002000,2.5\n",
        "Date,Time,Power (W)\n1/2/26,23:59:59,2.5\n2/2/26,00:00:00,2.5\n2/2/26,00:00:01,2.5\n",
        "time,W\n2026-03-29T01:59:59+01:00,2.5\n2026-03-29T03:00:00+02:00,2.5\n20260329T010001Z,2.5",
        "time (s),power (W)\n2,2.5\n1,2.5\n0,2.5\n",
    ],
)
def test_tables_as_people_save_them(summary, text):
    found = summary(text)
    assert (found["samples"], found["duration_s"], found["energy_j"]) == (3, 2, 5)
    assert not found["warnings"]


@pytest.mark.parametrize(
    ("text", "hints"),
    [
        ("0,2500\n1,2500\n2,2500\n", {"columns": {"1": "s", "2": "mW"}}),
        ("Time,A0,A1\n0,5,.5\n2000,5,.5\n", {"columns": {"time": "ms", "A0": "V", "A1": "A"}}),
        ("t (s),in (W),out (W)\n0,9,2.5\n2,9,2.5\n", {"columns": {"out (W)": "W"}}),
        ("Timestamp(ms),Current(uA)\n0,500000\n2000,500000\n", {"volts": 5}),
        ("W\n2.5\n2.5\n", {"rate_hz": 0.5}),
        ("s,W\n0,2.5\n2,2.5\n".encode("utf-16"), {"text_format": TextFormat("utf-16")}),
        ("s;W\n0;2.500\n2;2.500\n", {"text_format": TextFormat(decimal="point")}),
    ],
)
def test_what_a_log_cannot_say_is_asked_for(summary, text, hints):
    with pytest.raises(InputError, match=r"--\w+"):
        summary(text)
    assert summary(text, **hints)["energy_j"] == 5


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", None, "empty"),
        ("s,W\n0,1\n", None, "1 sample"),
        ("s,W\n0,1\n1,about 2\n", 3, '"about 2" is not a number'),
        ("s,W\n0,1\n1,2 mW\n", 3, "not a number in the unit"),
        ("s,W\n0,1\n1,2,5\n", 3, "3 cells"),
        ("time,W\n01/02/2026 10:00:00,1\n", 2, "1 February 2026 or 2 January 2026"),
        ("time,W\n13/01/2026 10:00:00,1\n01/14/2026 10:00:00,1\n", 3, "not a time"),
        ("time,W\n05:23.4,1\n05:23.5,1\n", 2, "not a time"),
        ("time,W\n2026-05-06,1\n2026-05-07,1\n", 2, "not a time"),
        ("s,W\n0,1\n5,1\n9,1\n0,1\n", 5, "steps back by 9 s"),
        ("s;V;W\n0.5;5,00;3,200\n1.5;5,00;3,200\n", 2, "could be 3.2 or 3200"),
        ("time (s),power (dBm)\n0,1\n1,1\n", 1, "no column holds watts"),
        ("samples,V,A\n0,5,1\n0,5,1\n", 1, "--rate"),
        ("s,V,A\n0,5,1\n0,5,1\n", None, "same time"),
        ("s,V,I (µA)\n0,5,1\n1,5,1\n".encode("cp1252"), 1, "--encoding"),
        ("# ctbench power record, format 2\ns,W\n0,1\n1,1\n", None, "Update ctbench"),
    ],
)
def test_refusals_name_file_line_and_cause(summary, text, line, words):
    with pytest.raises(InputError, match=words) as refusal:
        summary(text)
    assert (refusal.value.file.name, refusal.value.line) == ("log.csv", line)


def steady(header, row):
    return f"Time (s),{header}\n0,{row}\n1,{row}\n2,{row}\n"


@pytest.mark.parametrize(
    ("header", "row", "used"),
    [
        ("Voltage (V),Current (A),Active Power (W),Power Factor", "230,.03,3.4,.49", [2]),
        ("Voltage (V),Current (A),Power (kW)", "230,.03,.0034", [2]),
        ("U (V),I (A),Apparent power (W),Real power [W]", "230,.03,6.9,3.4", [3]),
        ("Voltage (V),Current (A),Power (W) max,Power (W)", "230,.03,9,3.4", [3]),
        ("Max power (W),Set voltage (V),Vout (V),Iout (A)", "9,6,5,.68", [2, 3]),
        ("shunt_voltage_mV,bus_voltage_V,current_mA", "12,5,680", [1, 2]),
        ("Vshunt (mV),Load (V),Shunt current (mA)", "12,5,680", [1, 2]),
        ("D+ (V),CC1 (V),USB (V),USB (A)", ".6,1.7,5,.68", [2, 3]),
    ],
)
def test_the_columns_that_feed_the_board_are_used_and_the_others_named(summary, header, row, used):
    found, titles = summary(steady(header, row)), header.split(",")
    assert (found["mean_w"], found["warnings"]) == (pytest.approx(3.4), [])
    assert found["columns"][1:] == [titles[place] for place in used]
    assert found["passed_over"] == [title for title in titles if title not in found["columns"]]


@pytest.mark.parametrize("title", ["shunt_voltage_mV", "V_drop (V)", "Vsense (mV)", "dp_V"])
def test_a_voltage_that_is_not_the_supply_is_not_used(summary, title):
    text = steady(f"{title},current_mA", "12,600")
    with pytest.raises(InputError, match="--volts"):
        summary(text)
    assert summary(text, volts=5.1)["mean_w"] == 3.06


@pytest.mark.parametrize(
    ("header", "row", "means"),
    [
        ("Board (mW),Fan (mW)", "2900,400", [2.9, 0.4]),
        ("Board (kW),Fan (µW)", ".0029,400000", [2.9, 0.4]),
        ("U1 (V),I1 (mA),U2 (V),I2 (A)", "5,580,12,.1", [2.9, 1.2]),
        ("Voltage (V),Current (mA),Power", "23,300,3.4", [3.4, 6.9]),
        ("Main(mA),USB(mA),Main Voltage(V),USB Voltage(V)", "100,500,4,5", [2.5]),
        ("Fan (mW),Voltage (V),Current (A)", "400,5,.58", [0.4, 2.9]),
        ("Main(mA),USB(mA),Main Voltage(V),USB Voltage(V)", ".02,500,4,5", [2.5, 0.00008]),
    ],
)
def test_each_other_reading_is_offered_and_the_offer_is_right(summary, header, row, means):
    try:
        said = " ".join(summary(steady(header, row))["warnings"])
    except InputError as refusal:
        said = refusal.remedy
    offers = re.findall(r"--column (\d)=(\w+)", said)
    assert [summary(steady(header, row), columns=dict([o]))["mean_w"] for o in offers] == means


@pytest.mark.parametrize(
    ("header", "row", "words"),
    [
        ("Power (W)", "2900", "No board draws 2900 W"),
        ("Power (mW)", "2.9", "No board draws 0.0029 W"),
        ("Power (W)", "-2.9", "backwards"),
    ],
)
def test_what_no_board_could_draw_is_questioned(summary, header, row, words):
    assert [words in warning for warning in summary(steady(header, row))["warnings"]] == [True]


def dated(form, start=datetime(2026, 5, 12, 23, 59, 50)):
    rows = (f"{start + timedelta(seconds=n):{form}};3\n" for n in range(21))
    return "Time;Power (W)\n" + "".join(rows)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y/%m/%d %T", "%Y.%m.%d %T", "%Y%m%dT%H%M%S", "%d/%m/%Y %T", "%d.%m.%Y, %T"),
        *("%m/%d/%y %I:%M:%S %p", "%b %d, %Y %T", "%a %d %b %Y %T CEST", "%I:%M:%S %p"),
    ],
)
def test_dates_in_any_form_that_shows_its_order(summary, form):
    found = summary(dated(form))
    assert (found["duration_s"], found["mean_w"], found["warnings"]) == (20, 3, [])


@pytest.mark.parametrize(
    ("form", "order"), [("%d/%m/%Y %T", "dmy"), ("%m-%d-%Y %T", "mdy"), ("%y/%m/%d %T", "ymd")]
)
def test_an_order_that_the_dates_do_not_show_is_asked_for(summary, form, order):
    text = dated(form, datetime(2026, 5, 6, 23, 59, 50))
    with pytest.raises(InputError, match=f"--date-order {order}"):
        summary(text)
    assert summary(text, date_order=order)["duration_s"] == 20


def test_a_spreadsheets_days_are_not_seconds(summary):
    def days(first, step_s):
        return "Time,W\n" + "".join(f"{first + n * step_s / 86400:.10f},3\n" for n in range(21))

    assert summary(days(46148.5, 1))["duration_s"] == pytest.approx(20)
    with pytest.raises(InputError, match="no unit"):
        summary(days(46148.5, 86400))
    for text, seconds in ((days(46148.5, 300), 6000), (days(0.5, 1), 20)):
        with pytest.raises(InputError, match="--column 1=days or --column 1=s"):
            summary(text)
        assert summary(text, columns={"1": "days"})["duration_s"] == pytest.approx(seconds)


def test_a_missing_unit_is_asked_for(summary):
    text = "time,power\n0,2900\n100,2900\n"
    with pytest.raises(InputError, match=r"--column 1=ms, and .* --column 2=mW"):
        summary(text)
    with pytest.raises(InputError, match='no unit is given for "time"'):
        summary(text, columns={"2": "mW"})
    assert summary(text, columns={"1": "ms", "2": "mW"})["energy_j"] == 0.29


@pytest.mark.parametrize(
    ("header", "row", "hints"),
    [
        ("Voltage (V),Current (A),PF", "230,.026,.5", {}),
        ("Power_Factor (%),Voltage (V),Current (mA)", "50,230,26", {}),
        ("U (V),I (A),cos φ", "230,.026,-.5", {}),
        ("Current (A),Power Factor", ".026,.5", {"volts": 230}),
        ("Voltage (V),Current (A)", "230,.026", {"power_factor": 0.5}),
    ],
)
def test_on_mains_the_power_factor_counts(summary, header, row, hints):
    found = summary(steady(header, row), **hints)
    assert (found["mean_w"], found["warnings"]) == (pytest.approx(2.99), [])


@pytest.mark.parametrize(
    ("header", "row", "hints", "words"),
    [
        ("Voltage (V),Current (A)", "230,.03", {}, "twice the real power"),
        ("AC voltage (V),AC current (A)", "24,.3", {}, "twice the real power"),
        ("Current (A)", ".03", {"volts": 120}, "twice the real power"),
        ("Voltage (V),Current (A),PF", "230,.03,50", {}, "cannot be 50"),
        ("Voltage (mV),Current (A)", "300,3", {}, "no board runs on the 0.3 V"),
    ],
)
def test_volts_and_amps_that_are_not_the_power_are_refused(summary, header, row, hints, words):
    with pytest.raises(InputError, match=words):
        summary(steady(header, row), **hints)


def paused(header, form, start, pause_s, rows=30):
    seconds = [*range(rows), *range(pause_s + rows, pause_s + 2 * rows)]
    return header + "".join(f"\n{start + timedelta(seconds=n):{form}}" for n in seconds) + "\n"


@pytest.mark.parametrize(
    ("header", "form", "rows"),
    [
        ("Date,Time,Power (W)", "%F,%T,2.5", 30),
        ("Date,Time,Power (W)", "%F,%T,2.5", LONG),
        ("Time;Power (W);Tag", "%T;2,5;%d.%m.%Y", 30),
        ("Date,Time,Power (W)", "%m/%d/%y,%I:%M:%S %p,2.5", 30),
        ("Date,Time,Power (W)", "%d %b %Y,%T,2.5", 30),
        ("Date Time Power(W)", "%Y%m%d %T 2.5", 30),
    ],
)
@pytest.mark.parametrize("hours", [13, 24, 72])
def test_a_column_of_dates_is_read_with_the_times(summary, header, form, rows, hours):
    found = summary(paused(header, form, datetime(2026, 6, 14, 9), hours * 3600, rows))
    assert (found["duration_s"], found["gaps"]) == (hours * 3600 + 2 * rows - 1, 1)
    assert (found["energy_j"], found["passed_over"]) == (2.5 * (2 * rows - 2), [])


def test_the_order_of_a_date_column_is_asked_for_only_where_it_matters(summary):
    log = ("Date,Time,Power (W)", "%d/%m/%Y,%T,2.5", datetime(2026, 5, 6, 9))
    assert summary(paused(*log, 0))["duration_s"] == 59
    with pytest.raises(InputError, match="--date-order dmy or --date-order mdy"):
        summary(paused(*log, 2 * 86_400))
    assert summary(paused(*log, 2 * 86_400), date_order="dmy")["duration_s"] == 2 * 86_400 + 59


@pytest.mark.parametrize("lost", ["", "nan", "-9999", "#N/A", "inf", "#DIV/0!"])
@pytest.mark.parametrize("row", [5, LONG - 5])
def test_a_lost_sample_is_counted_and_not_filled(summary, lost, row):
    found = summary("s,W\n" + "".join(f"{t},{lost if t == row else 2}\n" for t in range(LONG)))
    assert (found["samples"], found["lost_samples"], found["mean_w"]) == (LONG - 1, 1, 2)
    assert found["longest_gaps"] == [{"start_s": row - 1, "end_s": row + 1}]
    assert found["energy_j"] == 2 * (LONG - 3)


def test_a_pause_is_reported_and_not_filled(summary):
    text = "s,W\n" + "".join(f"{t},{2 if t < 50 else 4}\n" for t in [*range(11), *range(100, 111)])
    found = summary(text)
    assert (found["duration_s"], found["covered_s"], found["gap_s"]) == (110, 20, 90)
    assert (found["mean_w"], found["energy_j"]) == (3, 60)
    assert "1 gap" in found["warnings"][0]
    assert summary(text, max_gap_s=100)["energy_j"] == 330


def test_a_fault_far_down_has_its_line(summary):
    rows = [f"{t},2.5\n" for t in range(60_000)]
    rows[10], rows[30_000], rows[59_000] = "\n", "# note\n", "59000,oops\n"
    with pytest.raises(InputError, match="oops") as refusal:
        summary("s,W\n" + "".join(rows))
    assert refusal.value.line == 59_002


def test_a_last_line_cut_short_is_passed_over(summary):
    found = summary("s,V,A\n0,5,1\n1,5,1\n2,5")
    assert (found["samples"], found["lost_samples"]) == (2, 0)
    assert "Line 4" in found["warnings"][0]


@pytest.mark.parametrize("form", ["%F %T.%f", "%FT%T.%f+02:00", "%T.%f", "%d.%m.%Y %T,%f"])
def test_clock_times_all_through_a_long_log_and_past_midnight(summary, form):
    start = datetime(2026, 6, 14, 23, 40)
    rows = (f"{start + timedelta(seconds=n / 2):{form}};2\n" for n in range(LONG + 1))
    found = summary("Timestamp;Power (W)\n" + "".join(rows))
    assert (found["duration_s"], found["gaps"]) == (LONG / 2, 0)


def test_whole_numbers_at_the_start_do_not_settle_the_decimal_mark(summary):
    rows = [f"{t};{2 if t < LONG else '2.500'}\n" for t in range(LONG + 2)]
    with pytest.raises(InputError, match="--decimal"):
        summary("s;W\n" + "".join(rows))


@pytest.mark.parametrize(("step_a", "step_w"), [(0.01, 0.05), (0.00125, 0.00625), (1e-9, 0.0005)])
def test_resolution_is_the_step_of_the_current(summary, step_a, step_w):
    amps = np.round(np.random.default_rng(1).normal(0.6, 0.02, LONG) / step_a) * step_a
    found = summary("s,V,A\n" + "".join(f"{t},5.0,{a:.4f}\n" for t, a in enumerate(amps)))
    assert found["resolution_w"] == pytest.approx(step_w, rel=0.02)


@reusing_the_file
@given(
    st.lists(st.integers(0, 9999), min_size=2, max_size=30),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ","), (" ", "."), ("   ", ".")]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([0, LONG]),
)
def test_spelling_and_length_do_not_change_the_energy(summary, levels, marks, ending, lead_in):
    watts = [1.25] * lead_in + [level / 100 for level in levels]
    rows = [f"{n / 4:.2f}{marks[0]}{w:.2f}".replace(".", marks[1]) for n, w in enumerate(watts)]
    found = summary(ending.join([f"time_s{marks[0]}power_W", *rows, ""]))
    assert found["energy_j"] == pytest.approx((sum(watts) - (watts[0] + watts[-1]) / 2) / 4)


@reusing_the_file
@given(st.sampled_from(sorted(DATA.glob("*.[ct][sx][vt]"))), st.data())
def test_a_damaged_log_is_read_or_refused(summary, path, data):
    text = path.read_bytes()
    start = data.draw(st.integers(0, len(text)))
    damage = data.draw(
        st.binary(max_size=8) | st.text('0129e.,;:"\n -', max_size=8).map(str.encode)
    )
    try:
        found = summary(text[:start] + damage + text[start + data.draw(st.integers(0, 20)) :])
    except InputError as refusal:
        assert refusal.remedy
    else:
        assert found["min_w"] - 1e-6 <= found["mean_w"] <= found["max_w"] + 1e-6


@pytest.mark.parametrize("form", ["%Y%m%d%H%M%S", "%Y%m%d_%H%M%S", "%Y%m%d%H%M%S.%f"])
def test_a_date_without_separators_is_no_count_of_seconds(summary, form):
    found = summary(dated(form, datetime(2026, 5, 6, 23, 59, 50)))
    assert (found["duration_s"], found["warnings"]) == (20, [])


def test_a_reference_voltage_is_not_the_supply(summary):
    with pytest.raises(InputError, match="no supply voltage"):
        summary("t (s),Vref (V),I (A)\n0,3.3,1\n1,3.3,1\n")
